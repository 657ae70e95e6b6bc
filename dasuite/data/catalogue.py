"""The domains that have names, and where their files are published."""

from dataclasses import dataclass

GITHUB = "https://raw.githubusercontent.com"
CMMS = f"{GITHUB}/LeiTian-qj/CMMS/1c7c45b858bd400b25c132d178c8e2f603074afc/data/Office-Caltech10/"
SURF_MIRRORS = (
    f"{GITHUB}/viggin/domain-adaptation-toolbox/2a991816a0ac39043b526c2b0cbe01bc844d8890/ToRelease_GFK/data/",
    CMMS,
    f"{GITHUB}/jtahmores/MDA/149f9250d8b17142775c886f7943f273a6123440/data/",
)


@dataclass(frozen=True)
class Dataset:
    name: str
    file: str
    shape: tuple[int, int]
    sha256: str
    mirrors: tuple[str, ...] = SURF_MIRRORS
    aliases: tuple[str, ...] = ()

    @property
    def file_names(self) -> list[str]:
        """In lower case, the names that the file circulates under; its own comes first."""
        stems = [self.name, *(alias for alias in self.aliases if len(alias) > 1)]
        endings = ("_surf_l10", "_surf_10", "_surf", "")
        return [self.file.lower(), *(f"{stem}{ending}.mat" for ending in endings for stem in stems)]


SURF = (
    Dataset(
        "caltech",
        "Caltech10_SURF_L10.mat",
        (1123, 800),
        "4f9334c8ced489d5054de97a5fd51a61f017f3bcd1f38c9a85c6d78cb9d7bda5",
        aliases=("c", "caltech10"),
    ),
    Dataset(
        "amazon",
        "amazon_SURF_L10.mat",
        (958, 800),
        "df32548b994e18d364c99e1f317e1fae100597259f0423a41b90f4f68187bb1f",
        aliases=("a",),
    ),
    Dataset(
        "webcam",
        "webcam_SURF_L10.mat",
        (295, 800),
        "a6a9c78b4b7181dfbb58bcfd351d4ebd737f171c31247b8884948aa156d3f700",
        aliases=("w",),
    ),
    Dataset(
        "dslr",
        "dslr_SURF_L10.mat",
        (157, 800),
        "44d673c68e1d07b837893aa74dba3b986e4a6cc3fd66f0dd357683bdef059216",
        aliases=("d",),
    ),
)
DECAF = (
    Dataset(
        "webcam-decaf6",
        "webcam_decaf.mat",
        (295, 4096),
        "e42207580fb1fadd3adba2504e1d8cff9620f464fca7536f9d7093f84c1459a3",
        mirrors=(CMMS,),
    ),
    Dataset(
        "dslr-decaf6",
        "dslr_decaf.mat",
        (157, 4096),
        "42443f5e82e98cbe6304cacdba905e24c8430ed977b3d6b7b279f088b76e108f",
        mirrors=(CMMS,),
    ),
)
DATASETS = {dataset.name: dataset for dataset in (*SURF, *DECAF)}
SURF_NAMES = tuple(dataset.name for dataset in SURF)  # in the papers' order
DEMO_NAMES = ("demo-thick", "demo-slanted", "demo-blurred", "demo-noisy")
NAMES = (*DATASETS, *DEMO_NAMES)

# How tables abbreviate a domain.
INITIALS = {name: name.removeprefix("demo-")[0].upper() for name in (*SURF_NAMES, *DEMO_NAMES)}


def canonical_name(text: str) -> str | None:
    """The built-in domain that `text` stands for, in any case, if there is one."""
    key = text.strip().lower().replace("_", "-")
    aliases = {alias: each.name for each in DATASETS.values() for alias in each.aliases}
    return key if key in NAMES else aliases.get(key)
