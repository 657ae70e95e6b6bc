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
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta
from scipy.linalg import block_diag, eigh, svd
from scipy.sparse import block_array, csr_array

from dasuite.arrays import Labels, Matrix, Vector
from dasuite.errors import InputError
from dasuite.fitted import Chain, Map
from dasuite.methods.contract import Method, Model, Needs, Size, Task
from dasuite.methods.embedding import CLASSIFIER, Cost, components, embedded_model
from dasuite.methods.narrow_tables import keeping_lengths
from dasuite.methods.parameters import Dim, Iterations, Neighbours
from dasuite.models.maps import Linear, UnitRows
from dasuite.models.svm import svm_floats
from dasuite.models.training import ClassifierName, train
from dasuite.numerics import graphs
from dasuite.numerics.mmd import marginal
from dasuite.numerics.ridge import add_to_diagonal, solve_shifted
from dasuite.numerics.rows import squared_lengths, unit_rows

DICTIONARY_RIDGE = 1e-3
CODE_STEPS = 30
ATOM_SWEEPS = 2
NEW_ROW_STEPS = 100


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
        unused = set() if self.weight == "heat" else {"sigma"}
        if self.classifier == "nn":
            unused.add("c")
        if self.projection == "pca":
            unused.add("gamma")
        if not self.use_source:
            unused |= {"alpha1", "train_on"}
        if not self.alpha2:
            unused |= {"neighbours", "weight", "sigma", "symmetry", "laplacian"}
        return unused

    def extra_floats(self, size: Size) -> int:
        edges = size.rows * self.neighbours + size.labelled * size.shots // size.classes
        svm = svm_floats(size.rows, self.atoms) if self.classifier == "svm" else 0
        return 12 * self.atoms * size.rows + 16 * edges + svm

    @keeping_lengths
    def fit(self, task: Task) -> Iterator[Model]:
        target = unit_rows(np.vstack([task.shots, task.target]))
        domains = [unit_rows(task.source), target] if self.use_source else [target]
        pcas = [components(task, self.components, x, parameter="components") for x in domains]
        X = block_diag(*(pca(x) for pca, x in zip(pcas, domains, strict=True)))
        sources, labelled = len(X) - len(target), len(X) - len(task.target)
        labels = task.labels[-labelled:]
        first = sources if self.train_on == "target" else 0
        trained = slice(first, sources if self.train_on == "source" else labelled)
        penalty = self.penalty(domains, labels)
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
            project = Chain((UnitRows(), pcas[-1], Linear(P[-pcas[-1].matrix.shape[1] :])))
            graph = self.neighbours, self.weight, self.sigma
            coder = NeighbourCodes(project, B, target, S[sources:], *graph, self.alpha2, self.beta)
            model = embedded_model(classifier, S[:labelled], S[labelled:], coder, P, objective)
            yield replace(model, probabilities=partial(classifier.probabilities, S[labelled:]))

    def penalty(self, domains: list[Matrix], labels: Labels) -> "CodePenalty":
        """The terms in alpha1, alpha2 and beta. Neighbours are found within each domain."""
        within = [
            graphs.neighbour_graph(x, self.neighbours, self.weight, self.symmetry, self.sigma)
            for x in domains
        ]
        graph, e = within[-1], np.zeros(len(domains[-1]))
        if self.use_source:
            sources, targets = map(len, domains)
            e = np.sqrt(self.alpha1) * marginal(sources, targets)
            of_source, of_shot = np.nonzero(labels[:sources, None] == labels[sources:])
            across = csr_array((np.ones(len(of_shot)), (of_source, of_shot)), (sources, targets))
            parts: list[list[Any]] = [[within[0], across], [across.T, within[1]]]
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
        return (vectors / np.sqrt(np.abs(values)))[:, ::-1][:, :dim]


class NeighbourCodes(Map, tag="NeighbourCodes"):
    """A row's code over `atoms`, drawn towards the `codes` of its nearest `references` by angle.

    It minimises |project(x) - sB|^2 + smoothness sum_j edge_j |s - code_j|^2 + sparsity |s|_1.
    """

    project: Map
    atoms: Annotated[Matrix, "atoms x dim"]  # B
    references: Annotated[Matrix, "references x width"]
    codes: Annotated[Matrix, "references x atoms"]
    neighbours: int
    weight: graphs.Weight
    sigma: float
    smoothness: float
    sparsity: float

    def __call__(self, rows: Matrix) -> Matrix:
        edges = self.smoothness * graphs.links(
            rows, self.references, self.neighbours, self.weight, self.sigma
        )
        return code_new_rows(self.project(rows), self.atoms, edges, self.codes, self.sparsity)


@dataclass(frozen=True)
class CodePenalty:
    """tr(S'(coupling + ee')S) + beta |S|_1."""

    coupling: csr_array  # symmetric
    e: Vector
    beta: float

    def __call__(self, S: Matrix) -> float:
        smooth = np.vdot(S, self.coupling @ S) + np.sum((self.e @ S) ** 2)
        return float(smooth + self.beta * np.abs(S).sum())


def improve_codes(S: Matrix, B: Matrix, Y: Matrix, penalty: CodePenalty, steps: int) -> Matrix:
    """Lower |Y - SB|^2 plus `penalty` by FISTA, restarting it whenever it would go uphill."""
    gram, correlations, e = B @ B.T, Y @ B.T, penalty.e
    # Gershgorin's bound on the curvature gives each row a safe step of its own.
    curvature = abs(penalty.coupling).sum(axis=1) + np.abs(e) * np.abs(e).sum()
    step = 1 / (curvature + np.linalg.eigvalsh(gram)[-1])[:, None]
    threshold = penalty.beta / 2 * step

    def descend(S: Matrix) -> tuple[float, Matrix]:
        """The objective less a constant, and S after a gradient step on its smooth part."""
        slope = penalty.coupling @ S + S @ gram + np.outer(e, e @ S) - correlations  # halved
        return np.vdot(S, slope - correlations) + penalty.beta * np.abs(S).sum(), S - step * slope

    best, descended = descend(S)
    earlier, age = descended, 0
    for _ in range(steps):
        # A gradient step is affine in S, so extrapolating after it saves an evaluation.
        trial = _shrink(descended + age / (age + 3) * (descended - earlier), threshold)
        value, stepped = descend(trial)
        if value <= best:
            S, best, age = trial, value, age + 1
            earlier, descended = descended, stepped
        elif age:
            age = 0
        else:
            break
    return S


def code_new_rows(Y: Matrix, B: Matrix, edges: csr_array, known: Matrix, beta: float) -> Matrix:
    """For each row y, the s that minimises |y - sB|^2 + sum_j edge_j |s - known_j|^2 + beta |s|_1.

    Every row takes the same number of FISTA steps with no restart, so none depends on another.
    """
    degrees, neighbours = edges.sum(axis=1)[:, None], edges @ known
    gram, right_hand_side = B @ B.T, Y @ B.T + neighbours
    step = 1 / (degrees + np.linalg.eigvalsh(gram)[-1])
    # A row's degree bounds its curvature from below, which gives the best constant momentum.
    root = np.sqrt(degrees * step)
    most_momentum = (1 - root) / (1 + root)
    S = neighbours / np.where(degrees > 0, degrees, 1)
    earlier = S
    for age in range(NEW_ROW_STEPS):
        ahead = S + np.minimum(age / (age + 3), most_momentum) * (S - earlier)
        ahead -= step * (ahead @ gram + degrees * ahead - right_hand_side)
        earlier, S = S, _shrink(ahead, beta / 2 * step)
    return S


def improve_atoms(B: Matrix, S: Matrix, Y: Matrix, bound: float, sweeps: int) -> Matrix:
    """Lower |Y - SB|^2 one atom at a time, keeping each squared length within `bound`."""
    B = B.copy()
    gram, cross = S.T @ S, S.T @ Y
    used = np.flatnonzero(gram.diagonal() > 0)
    for index in np.tile(used, sweeps):
        atom = B[index] + (cross[index] - gram[index] @ B) / gram[index, index]
        B[index] = atom / max(1.0, (atom @ atom / bound) ** 0.5)
    return B


def _shrink(S: Matrix, threshold: Matrix) -> Matrix:
    """Soft thresholding."""
    return S - np.clip(S, -threshold, threshold)
