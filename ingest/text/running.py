"""Running a model that may be in training, and wrapped by peft, DDP or torch.compile."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from wordtrace.base.extras import require
from wordtrace.errors import WordtraceError


def language_model(wrapper: Any) -> Any:
    model = _unwrapped(wrapper)
    if model is None or model.config.is_encoder_decoder or model.get_output_embeddings() is None:
        raise WordtraceError(
            "Surprisal needs a causal or masked transformers model with its head, such as "
            f"AutoModelForCausalLM gives, and {type(wrapper).__name__} is not one."
        )
    return model


def backbone(wrapper: Any) -> Any:
    if (model := _unwrapped(wrapper)) is None:
        raise WordtraceError(
            f"Hidden layers need a whole transformers model, and {type(wrapper).__name__} is not "
            "one. Pass the model, or set `layer: input` in study.yml."
        )
    return model.get_encoder() if model.config.is_encoder_decoder else model.base_model


def _unwrapped(wrapper: Any) -> Any:
    """The transformers model itself. Calling a wrapper could start a compilation or a sync."""
    if not hasattr(wrapper, "modules"):
        return None
    pretrained = require("transformers", "torch").PreTrainedModel
    for module in wrapper.modules():
        if getattr(getattr(module, "active_peft_config", None), "is_prompt_learning", False):
            raise WordtraceError("A model with a learned prompt cannot be run on other text.")
        if isinstance(module, pretrained):
            return module
    return None


def forward(model: Any, **inputs: Any) -> Any:
    if "_original_forward" in vars(model):  # accelerate has put autocast around it
        return type(model).forward(model, **inputs)
    return model(**inputs)


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """No dropout, gradients or autocast. Each module's mode and the random state come back."""
    torch = require("torch", "torch")
    modes = [(module, module.training) for module in model.modules()]
    device = model.device
    # Not inference mode: a buffer that the model cached in it would break the next backward pass.
    with (
        torch.no_grad(),
        torch.autocast(device.type, enabled=False),
        torch.random.fork_rng([] if device.type == "cpu" else [device], device_type=device.type),
    ):
        try:
            for module, _ in modes:
                module.training = False
            yield
        finally:
            for module, training in modes:
                module.training = training
