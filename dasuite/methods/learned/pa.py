"""Progressive Alignment (Li, Lu, Huang, Zhu and Shen, TNNLS 2019), for domains of any two widths.

    minimise |XP - SB|^2 + tr(S'(alpha1 M + alpha2 L)S) + beta |S|_1 + gamma |P|^2
    subject to P'X'HXP = I and |b_j|^2 <= bound

X is blockdiag(Xs, Xt), S holds sparse codes over a shared dictionary B, M is the marginal MMD and
L a neighbour Laplacian. Each pass solves for P, then S, then B, and classifies the codes.

Departures, all derived here: each domain is first reduced by its own PCA, as X'HX is singular;
P is orthonormalised after its solve and turned onto SB; and the graph joins source rows to the
shots of their class, since nothing else ties a source class to its target class.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta
from scipy.linalg import block_diag, eigh, orthogonal_procrustes
from scipy.sparse import block_array, csr_array

from dasuite.arrays import Labels, Matrix
from dasuite.errors import InputError
from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.methods.embedding import CLASSIFIER, Cost, components, embedded_model
from dasuite.methods.parameters import Dim, Iterations, Neighbours
from dasuite.models.training import ClassifierName, train
from dasuite.numerics import graphs
from dasuite.numerics.mmd import marginal
from dasuite.numerics.ridge import add_to_diagonal, ridge
from dasuite.numerics.rows import one_hot, squared_lengths, unit_rows
from dasuite.numerics.sparse_coding import CodePenalty, code_new_rows, improve_atoms, improve_codes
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

    def fit(self, task: Task) -> Iterator[Model]:
        target = unit_rows(np.vstack([task.shots, task.target]))
        domains = [unit_rows(task.source), target] if self.use_source else [target]
        reductions = [components(task, self.components, x, parameter="components") for x in domains]
        rows = block_diag(*(pca.project(x) for pca, x in zip(reductions, domains, strict=True)))
        sources, labelled = len(rows) - len(target), len(rows) - len(task.target)
        labels = task.labels[-labelled:]
        first = sources if self.train_on == "target" else 0
        trained = slice(first, sources if self.train_on == "source" else labelled)
        penalty = self.penalty(domains, labels, task.classes)

        dim = task.limit("dim", self.dim, rows.shape[1])
        # X'X is diagonal, so the joint PCA keeps the columns of most variance.
        leading = np.argsort(-squared_lengths(rows.T))[:dim]
        axes = _normalised(rows, np.eye(rows.shape[1])[:, leading])
        atoms = np.sqrt(self.bound) * unit_rows(task.rng().standard_normal((self.atoms, dim)))
        codes: Matrix = np.zeros((len(rows), self.atoms))
        for done in range(self.passes):
            if done and self.projection == "learned":
                axes = _normalised(rows, np.linalg.qr(self.solve_projection(rows, codes, dim))[0])
                axes = axes @ orthogonal_procrustes(rows @ axes, codes @ atoms)[0]
            codes = improve_codes(codes, atoms, rows @ axes, penalty, CODE_STEPS)
            atoms = improve_atoms(atoms, codes, rows @ axes, self.bound, ATOM_SWEEPS)
            classify = train(self.classifier, codes[trained], labels[trained], self.c)
            coder = _Coder(self, target, reductions[-1], axes, atoms, codes[sources:])
            yield embedded_model(classify, codes[:labelled], codes[labelled:], coder, axes.copy)

    def penalty(self, domains: list[Matrix], labels: Labels, classes: int) -> CodePenalty:
        """alpha1 M + alpha2 L and beta. Neighbours are found within each domain."""
        within = [
            graphs.neighbour_graph(x, self.neighbours, self.weight, self.symmetry, self.sigma)
            for x in domains
        ]
        graph, gap = within[-1], np.zeros(len(domains[-1]))
        if self.use_source:
            sources, targets = map(len, domains)
            gap = np.sqrt(self.alpha1) * marginal(sources, targets)
            members = np.pad(
                one_hot(labels, classes), ((0, sources + targets - len(labels)), (0, 0))
            )
            across = csr_array(members[:sources]) @ csr_array(members[sources:].T)
            parts: list[list[csr_array]] = [[within[0], across], [csr_array(across.T), within[1]]]
            graph = csr_array(block_array(parts))
        smoothness = graphs.laplacian(graph, self.laplacian)
        return CodePenalty(csr_array(self.alpha2 * (smoothness + smoothness.T) / 2), gap, self.beta)

    def solve_projection(self, rows: Matrix, codes: Matrix, dim: int) -> Matrix:
        """The P of least cost with P'X'HXP = I, B being replaced by its ridge solution."""
        cost = rows.T @ rows - (rows.T @ codes) @ ridge(codes, rows, DICTIONARY_RIDGE)
        centred = rows - rows.mean(axis=0)
        # Inverted, because X'HX can be far worse conditioned than the cost.
        values, vectors = eigh(centred.T @ centred, add_to_diagonal(cost, self.gamma))
        projection: Matrix = (vectors / np.sqrt(np.abs(values)))[:, ::-1][:, :dim]
        return projection

    def extra_floats(self, size: Size) -> int:
        return (
            size.rows * (12 * self.atoms + 6 * min(self.components, size.width)) + 3 * self.atoms**2
        )


def _normalised(rows: Matrix, axes: Matrix) -> Matrix:
    """`axes` scaled so that the projected rows have a mean squared length of 1."""
    scaled: Matrix = axes / np.sqrt(squared_lengths(rows @ axes).mean())
    return scaled


@dataclass(frozen=True)
class _Coder:
    """Codes new target rows, each drawn towards the codes of its neighbours in the target."""

    method: PA
    target: Matrix
    reduction: Components
    axes: Matrix
    atoms: Matrix
    codes: Matrix

    def __call__(self, rows: Matrix) -> Matrix:
        method, reduced = self.method, self.reduction.project(unit_rows(rows))
        edges = graphs.links(rows, self.target, method.neighbours, method.weight, method.sigma)
        pull = method.alpha2 * edges
        return code_new_rows(
            reduced @ self.axes[-reduced.shape[1] :], self.atoms, pull, self.codes, method.beta
        )
