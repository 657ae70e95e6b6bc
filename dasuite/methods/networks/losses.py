"""Functions of logits that several networks' losses share."""

from dasuite.methods.networks.base import Tensor


def cross_entropy(logits: Tensor, labels: Tensor, smoothing: float = 0.0) -> Tensor:
    log_p = logits.log_softmax(dim=1)
    return -(1 - smoothing) * log_p.gather(1, labels[:, None]).mean() - smoothing * log_p.mean()


def entropies(logits: Tensor) -> Tensor:
    """The entropy of each row's softmax."""
    return -(logits.softmax(dim=1) * logits.log_softmax(dim=1)).sum(dim=1)


def certainties(logits: Tensor) -> Tensor:
    """Weights of 1 + exp(-entropy), scaled to a mean of 1. No gradient flows through them."""
    weights = 1 + (-entropies(logits.detach())).exp()
    return weights / weights.mean()
