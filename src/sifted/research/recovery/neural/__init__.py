"""Neural encoders to compare sifted with. This is the only package that imports torch."""

from sifted.errors import requires_extra

with requires_extra("neural"):
    import torch


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
