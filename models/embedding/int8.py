"""Running a model's linear layers in 8-bit integers, which is faster on x86 processors and halves its memory.

PyTorch's own dynamic quantisation is deprecated, and scales a whole batch at once, so that one text's result depends
on its neighbours. torchao's ran 25 times slower than float32 on a processor without VNNI. So this calls oneDNN itself.
"""

import math
from functools import cache
from typing import Any

import torch
from scipy.linalg import hadamard

_BLOCK = 64
_WIDE = 512
"""With fewer inputs or outputs than this, rounding the inputs took as long as it saved."""
_WEIGHT_RANGE = 63
"""Seven bits: with eight, the sums overflow on processors without VNNI."""
_INPUT_RANGE = 127


def supported() -> bool:
    return bool(torch.backends.cpu.get_cpu_capability().startswith("AVX") and torch.backends.mkldnn.is_available())


def quantise(model: torch.nn.Module) -> None:
    """Replace the model's wide linear layers, and bring the rest of it to float32."""
    for name in [name for name, layer in model.named_modules() if _is_wide(layer)]:
        layer = model.get_submodule(name)
        model.set_submodule(name, _Linear(layer.weight, layer.bias))
    model.float()


def _is_wide(layer: torch.nn.Module) -> bool:
    return type(layer) is torch.nn.Linear and layer.in_features % _BLOCK == 0 and min(layer.weight.shape) >= _WIDE


@cache
def _rotation() -> torch.Tensor:
    return torch.tensor(hadamard(_BLOCK) / math.sqrt(_BLOCK), dtype=torch.float32)


def _rotated(rows: torch.Tensor, limit: int) -> tuple[torch.Tensor, torch.Tensor]:
    """Rows scaled to ±`limit`, and each row's scale.

    Language models keep a few huge values in each row, which would leave no precision for the rest. Rotating the
    weights and the inputs alike spreads those values out, and leaves their product as it was.
    """
    turned = (rows.reshape(-1, _BLOCK).float() @ _rotation()).view(-1, rows.shape[-1])
    scales = torch.maximum(turned.amax(1, keepdim=True), -turned.amin(1, keepdim=True)).clamp_(min=1e-9) / limit
    return turned.div_(scales), scales


class _Linear(torch.nn.Module):  # type: ignore[misc]
    """Each row of the input has a scale of its own, so its result does not depend on the batch."""

    weight = None
    """Some models look at a layer's weights to learn its precision."""

    def __init__(self, weight: Any, bias: Any) -> None:
        super().__init__()
        with torch.no_grad():
            weights, scales = _rotated(weight, _WEIGHT_RANGE)
        self._weights = torch.ops.onednn.qlinear_prepack(weights.round_().to(torch.int8), None)
        self._scales, self._zeros = scales.flatten(), torch.zeros(len(weight), dtype=torch.long)
        self._bias = torch.zeros(len(weight)) if bias is None else bias.detach().float()

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows, scales = _rotated(inputs, _INPUT_RANGE)
        codes = rows.add_(128.5).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, self._weights, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._bias, outputs, scales, out=outputs).view(*inputs.shape[:-1], -1)
