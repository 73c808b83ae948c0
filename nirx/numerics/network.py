"""A feed-forward network with tanh units and one linear output, trained by Levenberg-Marquardt.

It minimises |y - f(X)|² + decay |w|². A layer is a matrix whose last row is the bias.
"""

from itertools import pairwise

import numpy as np

from nirx.numerics.arrays import Array

type Layers = list[Array]

START_DECAY = 0.01
WARM_UP = 5  # steps before the decay is first re-estimated
TOLERANCE = 0.01  # the relative gain at which training has settled
CAUTION = 1.5  # each fitted parameter counts this much, or with few spectra the noise estimate sinks to 0
PATIENCE = 6  # of early stopping, in steps without a better validation error


def initial(sizes: list[int], random: np.random.Generator) -> Layers:
    return [
        random.normal(0, 0.5 / np.sqrt(before + 1), (before + 1, after)) for before, after in pairwise(sizes)
    ]


def forward(layers: Layers, X: Array) -> tuple[Array, list[Array]]:
    """The output, and the input of each layer with a column of ones."""
    inputs: list[Array] = []
    for layer in layers:
        A = np.empty((len(X), len(layer)))
        A[:, :-1], A[:, -1] = np.tanh(X) if inputs else X, 1
        inputs.append(A)
        X = A @ layer
    return X[:, 0], inputs


def sensitivities(layers: Layers, inputs: list[Array]) -> list[Array]:
    """Back-propagation: the derivative of the output by each unit's summed input."""
    deltas = [np.ones((len(inputs[0]), 1))]
    for layer, A in zip(layers[:0:-1], inputs[:0:-1]):
        deltas.insert(0, deltas[0] @ layer[:-1].T * (1 - A[:, :-1] ** 2))
    return deltas


class Linearised:
    """The network near its present weights. J holds the derivative of each output by each weight.

    A layer's part of J is input times delta. So J J' is the sum over layers of (A A') * (D D'), and with
    more weights than spectra, a step is solved in the space of the spectra and J is never formed.
    """

    def __init__(self, layers: Layers, inputs: list[Array], first_gram: Array | None) -> None:
        self.layers, self.inputs, self.deltas = layers, inputs, sensitivities(layers, inputs)
        self.along_weights = sum(np.vecdot(A @ w, D) for w, A, D in zip(layers, inputs, self.deltas))  # J w
        self.J = None
        if first_gram is None:
            parts = [(A[:, :, None] * D[:, None]).reshape(len(A), -1) for A, D in zip(inputs, self.deltas)]
            self.J = np.hstack(parts)
            self.product = self.J.T @ self.J
        else:
            self.product = first_gram * gram(self.deltas[0]) + gram(inputs[-1])
            for A, D in zip(inputs[1:-1], self.deltas[1:-1]):
                self.product += gram(A) * gram(D)

    def factor(self, ridge: float) -> Array | None:
        from scipy.linalg.lapack import dpotrf

        shifted = self.product.copy()
        shifted.flat[:: len(shifted) + 1] += ridge
        factor, failed = dpotrf(shifted.T, lower=True, overwrite_a=True)
        return None if failed else factor

    def step(self, error: Array, decay: float, damping: float) -> Layers | None:
        """The weights w + d, where (J'J + (decay + damping) I) d = J' error - decay w."""
        from scipy.linalg.lapack import dpotrs

        if (factor := self.factor(decay + damping)) is None:
            return None
        shrink, parts = decay / (decay + damping), list(zip(self.layers, self.inputs, self.deltas))
        goal = error + shrink * self.along_weights
        if self.J is None:
            dual = dpotrs(factor, goal, lower=True)[0]
            moves = [A.T @ (D * dual[:, None]) for _, A, D in parts]
        else:
            ends = np.cumsum([layer.size for layer in self.layers])
            moves = np.split(dpotrs(factor, goal @ self.J, lower=True)[0], ends[:-1])
        return [(1 - shrink) * layer + move.reshape(layer.shape) for layer, move in zip(self.layers, moves)]

    def evidence_decay(self, error: Array, decay: float) -> float:
        """The decay that the data make most probable (MacKay, 1992; Foresee and Hagan, 1997)."""
        from scipy.linalg.lapack import dtrtri

        if (factor := self.factor(decay)) is None:
            return 10 * decay
        determined = len(factor) - decay * np.square(dtrtri(factor, lower=True, overwrite_c=True)[0]).sum()
        noise = error @ error / max(len(error) - CAUTION * determined, 1)
        return float(noise * max(determined, 1e-3) / max(size(self.layers), 1e-12))


def gram(A: Array) -> Array:
    return A @ A.T.copy()  # for thin A, a general product is faster than the symmetric one


def size(layers: Layers) -> float:
    return sum(float(np.vdot(layer, layer)) for layer in layers)


def train(
    layers: Layers, X: Array, y: Array, epochs: int, validation: tuple[Array, Array] | None = None
) -> Layers:
    """With `validation` rows, stop early; without, let the evidence set the decay."""
    output, inputs = forward(layers, X)
    first_gram = gram(inputs[0]) if len(X) < sum(layer.size for layer in layers) else None
    error, decay, damping = y - output, 0.0 if validation else START_DECAY, 1.0
    best, least, waited = layers, np.inf, 0
    for epoch in range(epochs):
        here, moved = Linearised(layers, inputs, first_gram), 0.0
        if not validation and epoch >= WARM_UP and epoch % 2:
            wanted = float(
                np.clip(here.evidence_decay(error, decay), max(decay / 3, 1e-9), min(decay * 3, 1e4))
            )
            moved, decay = abs(np.log(wanted / decay)), wanted
        cost = error @ error + decay * size(layers)
        while damping < 1e10:
            if (trial := here.step(error, decay, damping)) is not None:
                output, trial_inputs = forward(trial, X)
                if (gain := cost - (y - output) @ (y - output) - decay * size(trial)) > 0:
                    break
            damping *= 4
        else:
            break
        assert trial is not None
        layers, inputs, error, damping = trial, trial_inputs, y - output, max(damping / 2, 1e-12)
        if validation:
            miss = np.square(validation[1] - forward(layers, validation[0])[0]).sum()
            best, least, waited = (layers, miss, 0) if miss < least else (best, least, waited + 1)
            if waited == PATIENCE:
                break
        elif 0 < moved < 0.1 and gain < TOLERANCE * cost:
            break
    return best if validation else layers
