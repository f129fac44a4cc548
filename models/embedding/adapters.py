"""Adapters: the few megabytes that fine-tuning adds to a pretrained model's weights, which come with consultflow."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from consultflow.data.records import digest


@dataclass(frozen=True)
class Adapter:
    folder: Path

    @cached_property
    def fingerprint(self) -> str:
        return digest((self.folder / "adapter_model.safetensors").read_bytes().hex())

    def add_to(self, model: Any) -> None:
        """Change the model's own weights, so that it runs as fast as before."""
        from peft import PeftModel

        PeftModel.from_pretrained(model, self.folder).merge_and_unload()
