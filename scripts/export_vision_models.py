"""Exports the benchmark's image models from PyTorch, which needs torchvision and timm.

usage: export_vision_models.py FOLDER. ResNet-50 has trained weights, and the others seeded ones.
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path

import timm
import torch
from torch import nn
from torchvision.models import get_model


class UNet(nn.Module):  # type: ignore[misc]
    """With the layers of a diffusion model's: group norms, SiLU and two kinds of upsampling."""

    def __init__(self, widths: tuple[int, ...] = (32, 64, 128)) -> None:
        super().__init__()
        self.down = nn.ModuleList(self.stage(a, b) for a, b in pairwise((3, *widths)))
        self.up = nn.ModuleList(self.stage(a + b, b) for a, b in pairwise(widths[::-1]))
        self.head = nn.Conv2d(widths[0], 3, 1)

    @staticmethod
    def stage(inputs: int, width: int) -> nn.Module:
        layers = nn.Sequential()
        for channels in (inputs, width):
            layers += nn.Sequential(nn.Conv2d(channels, width, 3, padding=1))
            layers += nn.Sequential(nn.GroupNorm(8, width), nn.SiLU())
        return layers

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips: list[torch.Tensor] = []
        for stage in self.down:
            skips.append(stage(nn.functional.max_pool2d(skips[-1], 2) if skips else x))
        x = skips.pop()
        for stage, mode in zip(self.up, ("bilinear", "nearest"), strict=True):
            x = nn.functional.interpolate(x, scale_factor=2, mode=mode)
            x = stage(torch.cat([x, skips.pop()], 1))
        return self.head(x)


def seeded(name: str, **options: object) -> nn.Module:
    """With statistics and scales that keep the activations from fading, as training would."""
    model = get_model(name, weights=None, **options).eval()
    for key, weight in model.named_parameters():
        # Residual branches at full strength amplify rounding, until no two runtimes agree.
        if "layer_scale" in key or key.endswith("bn3.weight"):
            weight.fill_(0.25)
        # Masks would be all 0 or 1, with edges on which no two runtimes agree.
        if "mask_fcn_logits" in key:
            weight.mul_(0.01)
    norms = [layer for layer in model.modules() if isinstance(layer, nn.BatchNorm2d)]
    for norm in norms:
        norm.momentum = None
        norm.train()
    model(torch.rand(2, 3, 224, 224))
    for norm in norms:
        norm.running_var.clamp_(min=0.1 * norm.running_var.mean())
    return model


DETECTOR = {"min_size": 320, "max_size": 320, "num_classes": 4}
DETECTOR |= {"rpn_post_nms_top_n_test": 50, "box_detections_per_img": 10}
# How to build each, and the side of its image.
MODELS: dict[str, tuple[Callable[[], nn.Module], int]] = {
    "resnet50": (partial(timm.create_model, "resnet50.a1_in1k", pretrained=True), 224),
    "mobilenet_v2": (partial(seeded, "mobilenet_v2"), 224),
    "convnext_tiny": (partial(seeded, "convnext_tiny"), 224),
    "deeplabv3": (partial(seeded, "deeplabv3_mobilenet_v3_large", weights_backbone=None), 512),
    "mask_rcnn": (partial(seeded, "maskrcnn_resnet50_fpn", weights_backbone=None, **DETECTOR), 320),
    "unet": (UNet, 256),
}


def main() -> None:
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    torch.set_grad_enabled(False)
    for name, (build, side) in MODELS.items():
        torch.manual_seed(0)
        # One model comes from the newer exporter, whose graphs look different.
        dynamo = name == "convnext_tiny"
        torch.onnx.export(
            build().eval(),
            (torch.rand(1, 3, side, side),),
            folder / f"{name}.onnx",
            input_names=["x"],
            dynamo=dynamo,
            opset_version=17 + dynamo,
            external_data=False,
        )


if __name__ == "__main__":
    main()
