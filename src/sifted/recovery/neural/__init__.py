"""Neural encoders, to compare with. Only this package imports torch, and only when it is used."""

from sifted.errors import requires_extra

with requires_extra("neural"):
    import torch


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
