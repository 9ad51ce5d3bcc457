"""The autoencoder of You et al. (2018, §4.2), which takes a context at every layer."""

from collections.abc import Callable
from typing import Any

from thinc.api import Model, NumpyOps, glorot_uniform_init

Array = Any
Inputs = tuple[Array, Array]  # X (rows, nI) and its context U (rows, nC)
# The code (rows, nO), X rebuilt, and U as each layer rebuilds it (depth, rows, nC).
Outputs = tuple[Array, Array, Array]


def ContextAutoencoder(
    nO: int, nI: int, nC: int = 0, *, depth: int = 1
) -> Model[Inputs, Outputs]:
    """Equations 4 to 6, with g = tanh. Without a context (nC = 0), equations 2 and 3.

    Layer k encodes [h_(k-1), u] as h_k, so one matrix holds its W and U, and another
    its W' and U'. Decoding starts from the top, and runs down through the layers.
    """
    names = [f"{kind}{k}" for k in range(depth) for kind in ("W", "b", "V", "c")]
    return Model(
        "context_autoencoder",
        forward,
        init=init,
        dims={"nO": nO, "nI": nI, "nC": nC, "depth": depth},
        params=dict.fromkeys(names),
        ops=NumpyOps(use_blis=False),
    )


def forward(
    model: Model[Inputs, Outputs], inputs: Inputs, is_train: bool
) -> tuple[Outputs, Callable[[Outputs], Inputs]]:
    xp = model.ops.xp
    H, U = inputs
    layers = range(model.get_dim("depth"))
    encoders, decoders = [], []
    for k in layers:
        H, backprop_layer = _dense(model, f"W{k}", f"b{k}", xp.hstack([H, U]))
        encoders.append(backprop_layer)
    code, contexts = H, []
    if not is_train:
        return (code, None, None), lambda _: inputs
    for k in reversed(layers):
        both, backprop_layer = _dense(model, f"V{k}", f"c{k}", H)
        H, context = xp.hsplit(both, [both.shape[1] - U.shape[1]])
        decoders.append(backprop_layer)
        contexts.append(context)

    def backprop(d_outputs: Outputs) -> Inputs:
        d_code, dH, d_contexts = d_outputs
        for backprop_layer, d_context in zip(decoders[::-1], d_contexts, strict=True):
            dH = backprop_layer(xp.hstack([dH, d_context]))
        dH, dU = dH + d_code, xp.zeros_like(U)
        for backprop_layer in reversed(encoders):
            both = backprop_layer(dH)
            dH, d_context = xp.hsplit(both, [both.shape[1] - U.shape[1]])
            dU += d_context
        return dH, dU

    return (code, H, xp.stack(contexts[::-1])), backprop


def reconstruction_loss(
    inputs: Inputs, outputs: Outputs, context_weight: float
) -> tuple[float, Outputs]:
    """Equation 7 as a mean over rows, and over layers' contexts; and its gradient."""
    (X, U), (code, X_hat, U_hat) = inputs, outputs
    weight, dX, dU = context_weight / len(U_hat), X_hat - X, U_hat - U
    loss = float((dX**2).sum() + weight * (dU**2).sum()) / len(X)
    return loss, (0 * code, dX * (2 / len(X)), dU * (2 * weight / len(X)))


def _dense(
    model: Model[Any, Any], weights: str, bias: str, X: Array
) -> tuple[Array, Callable[[Array], Array]]:
    ops: Any = model.ops
    W = model.get_param(weights)
    Y = ops.xp.tanh(ops.affine(X, W, model.get_param(bias)))

    def backprop(dY: Array) -> Array:
        dZ = dY * (1 - Y * Y)
        model.inc_grad(bias, dZ.sum(axis=0))
        model.inc_grad(weights, ops.gemm(dZ, X, trans1=True))
        return ops.gemm(dZ, W)

    return Y, backprop


def init(model: Model[Inputs, Outputs], X: Any = None, Y: Any = None) -> None:
    nO, nI, nC = (model.get_dim(name) for name in ("nO", "nI", "nC"))
    for k in range(model.get_dim("depth")):
        width = (nO if k else nI) + nC
        W: Any = glorot_uniform_init(model.ops, (nO, width))
        model.set_param(f"W{k}", W)
        model.set_param(f"b{k}", model.ops.alloc1f(nO))
        # The transpose is close to the inverse, which spares many steps.
        model.set_param(f"V{k}", W.T.copy())
        model.set_param(f"c{k}", model.ops.alloc1f(width))
