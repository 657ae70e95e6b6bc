"""Progressive Alignment (Li, Lu, Huang, Zhu and Shen, TNNLS 2019), for domains of any two widths.

    minimise |XP - SB|^2 + tr(S'(alpha1 M + alpha2 L)S) + beta |S|_1 + gamma |P|^2
    subject to P'X'HXP = I and |b_j|^2 <= bound

X = blockdiag(Xs, Xt) is n x d and P is d x dim. S (n x atoms) holds sparse codes over a shared
dictionary B (atoms x dim). H centres, M = ee' is the marginal MMD and L a neighbour Laplacian.
Each pass solves for P, then S, then B, and classifies the codes.

Departures, all derived here: each domain is first reduced by its own PCA, as X'HX is singular;
P is orthonormalised after its solve and turned onto SB; and the graph joins source rows to the
shots of their class, since nothing else ties a source class to its target class.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from scipy.linalg import block_diag, eigh, svd
from scipy.sparse import block_array, csr_array

from dasuite.arrays import Labels, Matrix
from dasuite.errors import InputError
from dasuite.fitted import Chain
from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.methods.embedding import CLASSIFIER, Cost, components, embedded_model
from dasuite.methods.parameters import Dim, Iterations, Neighbours
from dasuite.models.codes import NeighbourCodes
from dasuite.models.maps import Linear, UnitRows
from dasuite.models.training import ClassifierName, train, training_floats
from dasuite.numerics import graphs
from dasuite.numerics.mmd import marginal
from dasuite.numerics.ridge import add_to_diagonal, solve_shifted
from dasuite.numerics.rows import squared_lengths, unit_rows
from dasuite.numerics.sparse_coding import CodePenalty, improve_atoms, improve_codes
from dasuite.numerics.spectra import Components

DICTIONARY_RIDGE = 1e-3
CODE_STEPS = 30
ATOM_SWEEPS = 2


class PA(Method):
    """Progressive Alignment, across feature widths (Li et al. 2019)."""

    needs = Needs(shots=True, equal_widths=False)
    step = "pass"
    tuned = True

    dim: Dim = 100
    atoms: Annotated[int, Meta(ge=1, description="Size of the dictionary.")] = 128
    components: Annotated[int, Meta(ge=1, description="Principal components per domain.")] = 150
    projection: Annotated[
        Literal["learned", "pca"],
        Meta(description="pca leaves P fixed, as the authors' program does."),
    ] = "learned"
    alpha1: Annotated[float, Meta(ge=0, description="Weight of the MMD.")] = 1e4
    alpha2: Annotated[float, Meta(ge=0, description="Weight of the Laplacian.")] = 1.0
    beta: Annotated[float, Meta(ge=0, description="Weight of sparsity.")] = 0.005
    gamma: Annotated[float, Meta(gt=0, description="Weight of |P|^2.")] = 1.0
    bound: Annotated[float, Meta(gt=0, description="Largest squared length of an atom.")] = 1.0
    neighbours: Neighbours = 5
    weight: Annotated[graphs.Weight, Meta(description="Weight of an edge.")] = "cosine"
    sigma: Annotated[float, Meta(gt=0, description="Width of the heat weight.")] = 1.0
    symmetry: Annotated[graphs.Symmetry, Meta(description="Which pairs are joined.")] = "either"
    laplacian: Annotated[graphs.Laplacian, Meta(description="Normalisation of L.")] = "plain"
    use_source: Annotated[bool, Meta(description="False is the no-source ablation.")] = True
    train_on: Annotated[
        Literal["pooled", "source", "target"], Meta(description="Whose codes train the classifier.")
    ] = "pooled"
    classifier: Annotated[ClassifierName, CLASSIFIER] = "logistic"
    c: Cost = 100.0
    passes: Iterations = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.train_on == "source" and not self.use_source:
            raise InputError("train_on cannot be source when use_source is false; change one")

    @property
    def inactive(self) -> set[str]:
        unused = {
            "sigma": self.weight != "heat",
            "c": self.classifier == "nn",
            "gamma": self.projection == "pca",
        }
        unused |= dict.fromkeys(["alpha1", "train_on"], not self.use_source)
        if not self.alpha2:
            unused |= dict.fromkeys(
                ["neighbours", "weight", "sigma", "symmetry", "laplacian"], True
            )
        return {name for name, idle in unused.items() if idle}

    def fit(self, task: Task) -> Iterator[Model]:
        target = unit_rows(np.vstack([task.shots, task.target]))
        domains = [unit_rows(task.source), target] if self.use_source else [target]
        pcas = [components(task, self.components, x, parameter="components") for x in domains]
        X = block_diag(*(pca.project(x) for pca, x in zip(pcas, domains, strict=True)))
        sources, labelled = len(X) - len(target), len(X) - len(task.target)
        labels = task.labels[-labelled:]
        first = sources if self.train_on == "target" else 0
        trained = slice(first, sources if self.train_on == "source" else labelled)
        penalty = self.penalty(domains, labels, task.classes)
        del domains

        dim = task.limit("dim", self.dim, X.shape[1])
        scatter = X.T @ X  # also X'HX, since each domain's components are centred
        # It is diagonal, so the joint PCA keeps the columns of most variance.
        P = np.eye(X.shape[1])[:, np.argsort(-squared_lengths(X.T))[:dim]]
        B = np.sqrt(self.bound) * unit_rows(task.rng().standard_normal((self.atoms, dim)))
        S: Matrix = np.zeros((len(X), self.atoms))
        for done in range(self.passes):
            if done and self.projection == "learned":
                XS = X.T @ S
                P = np.linalg.qr(self.solve_projection(scatter, XS, S.T @ S, dim))[0]
                U, _, Vt = svd(P.T @ XS @ B)
                P = P @ U @ Vt  # turns XP onto SB (Procrustes)
            P = P / np.sqrt(np.vdot(P, scatter @ P) / len(X))  # XP's mean squared length is 1
            Y = X @ P
            S = improve_codes(S, B, Y, penalty, CODE_STEPS)
            B = improve_atoms(B, S, Y, self.bound, ATOM_SWEEPS)

            objective = float(np.sum((Y - S @ B) ** 2) + penalty(S) + self.gamma * np.sum(P**2))
            classifier = train(self.classifier, S[trained], labels[trained], self.c, task.classes)
            coder = self.coder(pcas[-1], P, B, target, S[sources:])
            model = embedded_model(classifier, S[:labelled], S[labelled:], coder, P.copy, objective)
            yield replace(model, probabilities=partial(classifier.probabilities, S[labelled:]))

    def penalty(self, domains: list[Matrix], labels: Labels, classes: int) -> CodePenalty:
        """alpha1 M + alpha2 L and beta. Neighbours are found within each domain."""
        within = [
            graphs.neighbour_graph(x, self.neighbours, self.weight, self.symmetry, self.sigma)
            for x in domains
        ]
        graph, e = within[-1], np.zeros(len(domains[-1]))
        if self.use_source:
            sources, targets = map(len, domains)
            e = np.sqrt(self.alpha1) * marginal(sources, targets)
            members = csr_array(
                (np.ones(len(labels)), (np.arange(len(labels)), labels)),
                shape=(sources + targets, classes),
            )
            across = csr_array(members[:sources] @ members[sources:].T)
            parts: list[list[csr_array]] = [[within[0], across], [csr_array(across.T), within[1]]]
            graph = csr_array(block_array(parts))
        L = graphs.laplacian(graph, self.laplacian)
        return CodePenalty(csr_array(self.alpha2 * (L + L.T) / 2), e, self.beta)

    def solve_projection(self, scatter: Matrix, XS: Matrix, SS: Matrix, dim: int) -> Matrix:
        """The P of least cost with P'X'HXP = I, B being replaced by its ridge solution.

        X is centred, so `scatter` is both X'X and X'HX. XS is X'S, and SS is S'S.
        """
        cost = scatter - XS @ solve_shifted(SS, XS.T, DICTIONARY_RIDGE)
        # Inverted, because X'HX can be far worse conditioned than the cost.
        values, vectors = eigh(scatter, add_to_diagonal(cost, self.gamma))
        P: Matrix = (vectors / np.sqrt(np.abs(values)))[:, ::-1][:, :dim]
        return P

    def coder(
        self, pca: Components, P: Matrix, B: Matrix, target: Matrix, codes: Matrix
    ) -> NeighbourCodes:
        """Codes new target rows, each drawn towards the codes of its neighbours in the target."""
        Pt = P[-pca.axes.shape[1] :]
        return NeighbourCodes(
            project=Chain((UnitRows(), Linear(pca.axes, -pca.mean @ pca.axes), Linear(Pt))),
            atoms=B,
            references=target,
            codes=codes,
            neighbours=self.neighbours,
            weight=self.weight,
            sigma=self.sigma,
            smoothness=self.alpha2,
            sparsity=self.beta,
        )

    def extra_floats(self, size: Size) -> int:
        d = 2 * min(self.components, size.width)
        edges = size.rows * self.neighbours + size.labelled * size.shots // size.classes
        codes = size.rows * (9 * self.atoms + 2 * d) + 3 * self.atoms**2
        labelled = size.labelled + size.shots
        classifier = training_floats(self.classifier, labelled, self.atoms, size.classes)
        return codes + 6 * size.rank**2 + 7 * d**2 + 16 * edges + classifier
