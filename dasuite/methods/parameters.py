"""The parameters that many methods have, each with its bounds and its help."""

from typing import Annotated

from msgspec import Meta

MAX_ITERATIONS = 10_000

Dim = Annotated[int, Meta(ge=1, description="Dimensions of the subspace.")]
Iterations = Annotated[int, Meta(ge=1, le=MAX_ITERATIONS, description="Number of iterations.")]
Lambda = Annotated[float, Meta(gt=0, description="Weight of the penalty on the projection.")]
Neighbours = Annotated[int, Meta(ge=1, le=1000, description="Neighbours of each row in the graph.")]
