"""Records from a transformers Trainer."""

from collections.abc import Callable, Container
from typing import TYPE_CHECKING, Any

from wordtrace.base.extras import require
from wordtrace.base.folder import Folder
from wordtrace.ingest.recording.recorder import Recorder, is_log_spaced

if TYPE_CHECKING:
    from transformers import TrainerCallback
else:
    TrainerCallback = require("transformers", "torch").TrainerCallback


class TraceCallback(TrainerCallback):
    """`Trainer(..., callbacks=[TraceCallback("my-study", "my-run")])`

    The arguments are `Recorder`'s. The tokenizer defaults to the Trainer's `processing_class`.
    The last step is always recorded.
    """

    def __init__(
        self,
        study: Folder,
        name: str,
        tokenizer: Any = None,
        *,
        steps: Container[int] | Callable[[int], bool] = is_log_spaced,
    ) -> None:
        self._arguments = study, name, tokenizer, steps

    def on_train_begin(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        study, name, tokenizer, steps = self._arguments
        if tokenizer is None:
            tokenizer = given.get("processing_class")
        self._recorder = Recorder(study, name, tokenizer, steps=steps)
        self._recorded: int | None = None
        self._epoch_ended: int | None = None
        self._evaluated: tuple[int, Any, int | None] | None = None
        self.on_step_end(args, state, control, **given)

    def on_step_end(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        self._record(given["model"], state, last=state.global_step >= state.max_steps)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        self._epoch_ended = state.global_step
        # By on_train_end, the Trainer may have loaded an earlier, best model.
        if control.should_training_stop:
            self._record(given["model"], state, last=True)

    def on_evaluate(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        # Early stopping decides after an evaluation, in a callback that may come after this one.
        # After an epoch's last one, there is no other chance to see the model as it was left.
        if getattr(self, "_epoch_ended", None) == state.global_step != self._recorded:
            seen = state.num_input_tokens_seen or None
            self._evaluated = state.global_step, self._recorder.take(given["model"]), seen

    def on_train_end(self, args: Any, state: Any, control: Any, **given: Any) -> None:
        if self._evaluated and self._evaluated[0] == state.global_step != self._recorded:
            step, rows, seen = self._evaluated
            self._recorder.keep(rows, step, seen)
            self._recorded = step

    def _record(self, model: Any, state: Any, last: bool) -> None:
        step = state.global_step
        if step != self._recorded and (last or self._recorder.is_due(step)):
            seen = state.num_input_tokens_seen or None
            self._recorder.record(model, step, tokens_seen=seen, force=True)
            self._recorded = step
