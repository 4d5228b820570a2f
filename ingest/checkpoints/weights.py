"""One set of a checkpoint's weights, single or sharded, and its embeddings among them."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal

from wordtrace.errors import WordtraceError
from wordtrace.ingest.checkpoints.distributed import METADATA, DistributedFiles, SplitTensor
from wordtrace.ingest.checkpoints.places import WEIGHTS, Place
from wordtrace.ingest.checkpoints.ranged import RangedFile
from wordtrace.ingest.checkpoints.safetensors import SafetensorsFile
from wordtrace.ingest.checkpoints.states import is_copy, unwrapped
from wordtrace.ingest.checkpoints.tensors import Tensor
from wordtrace.ingest.checkpoints.torchbin import TorchFile
from wordtrace.ingest.checkpoints.trainers import state_file

Layer = Literal["input", "output"]
Holder = SafetensorsFile | TorchFile | DistributedFiles

# How the names of embedding modules end, the surest first. ^ marks a whole name, which may be
# inside a trainer's own module.
MODULES: dict[Layer, tuple[str, ...]] = {
    "input": (
        "shared",
        "embed_in",
        "wte",
        "language_model.embed_tokens",
        "language_model.model.embed_tokens",
        "local_encoder.embed_tokens",
        "embed_tokens",
        "prophetnet.word_embeddings",
        "word_embeddings",
        "tok_embeddings",
        "tokens_embed",
        "word_embedding",
        "token_embeddings",
        "token_embedding",
        "token_embedding_table",
        "tok_emb",
        "input_embedding",
        "transformer.w",
        "transformer.embeddings",
        "language_model.embeddings",
        "backbone.embeddings",
        "backbone.embedding",
        "rwkv.embeddings",
        "^embeddings",
    ),
    "output": (
        "embed_out",
        "^lm_head",
        "lm_head",
        "predictions.decoder",
        "lm_head.decoder",
        "vocab_projector",
        "generator_lm_head",
        "transformer.ff_out",
        "lm_head.out_proj",
        "pred_layer.proj",
        "lm_loss",
        "^decoder.output_projection",
        "^output_projection",
        "^proj_out",
        "^head.decoder",
        "^output",
        "^decoder",
        "^head",
        "^cls",
    ),
}
#: Names that a classifier's head may have too.
VAGUE = ("output", "decoder", "head", "cls", "output_projection", "proj_out")
TRAINERS_MODULE = re.compile(r"^((model|net|network|lm)\.)+")


class WeightSet:
    """The tensors behind one weight file or index. A shard is opened when it is needed."""

    def __init__(self, place: Place, name: str, shards: dict[str, str] | RangedFile) -> None:
        self.place, self.name = place, name
        self._open: dict[str, Holder] = {}
        if isinstance(shards, RangedFile):
            self._open[name] = self._parse(shards)
            shards = dict.fromkeys(self._open[name].shapes, name)
        #: The file that holds each tensor.
        self.files = {tensor: file for tensor, file in shards.items() if not is_copy(tensor)}

    def __str__(self) -> str:
        return f"{self.place}/{self.name}"

    @property
    def step(self) -> int | None:
        """The step that a trainer saved with the weights."""
        return self._open[self.name].step if self.name in self._open else None

    def shape(self, name: str) -> tuple[int, ...]:
        return self._holder(name).shapes[name]

    def tensor(self, name: str) -> Tensor | SplitTensor:
        return self._holder(name).tensor(name)

    def shares(self, first: str, second: str) -> bool:
        together = self.files[first] == self.files[second]
        return together and self._holder(first).shares(first, second)

    def find(self, layer: Layer) -> str | None:
        """The name of the layer's matrix, if it is stored."""
        modules = (name.removesuffix(".weight") for name in self.files if name.endswith(".weight"))
        module = find_module(modules, layer, self)
        return module and f"{module}.weight"

    def named(self, tensor: str) -> str:
        """The tensor that a study's `tensor:` setting means."""
        wanted = (unwrapped(tensor), f"{unwrapped(tensor)}.weight")
        if found := [name for name in self.files if unwrapped(name) in wanted]:
            return min(found, key=lambda name: name not in (tensor, f"{tensor}.weight"))
        raise self.unknown(f'has no tensor "{tensor}"')

    def unknown(self, problem: str) -> WordtraceError:
        """An error that lists the likeliest tensors: the tallest matrices, outside the layers."""
        shapes = {name: s for file in self._open.values() for name, s in file.shapes.items()}
        names = [name for name in self.files if len(shapes.get(name, (0, 0))) == 2]
        names.sort(key=lambda name: (-shapes.get(name, (0,))[0], name.count(".")))
        return WordtraceError(
            f"{self} {problem}. Name one with `tensor:` in study.yml. "
            f"Its matrices include: {', '.join(map(repr, names[:6])) or 'none'}."
        )

    def _parse(self, file: RangedFile) -> Holder:
        if self.name.endswith(METADATA):
            return DistributedFiles(self.place, file, self.name.removesuffix(METADATA))
        return SafetensorsFile(file) if ".safetensors" in self.name else TorchFile(file)

    def _holder(self, tensor: str) -> Holder:
        shard = self.files[tensor]
        if shard not in self._open:
            self._open[shard] = self._parse(self.place.require(shard))
        if tensor not in self._open[shard].shapes:
            raise WordtraceError(f"{self} puts {tensor} in {shard}, which does not hold it.")
        return self._open[shard]


def model_weights(place: Place, alternative: bool = False) -> WeightSet | None:
    """A checkpoint's full weights, under transformers' names or as a trainer saved them."""
    if not place.file and (weights := open_weights(place, WEIGHTS, alternative)):
        return weights
    if alternative or not (name := state_file(place)):
        return None
    return WeightSet(place, name, place.require(name))


def saved_step(place: Place) -> int | None:
    """The step that a trainer wrote inside a checkpoint's file, if it did."""
    weights = model_weights(place)
    return weights.step if weights else None


def open_weights(place: Place, names: Sequence[str], alternative: bool = False) -> WeightSet | None:
    """The first of these files that exists, or else the next, if possible in the other format."""
    for position, name in enumerate(names):
        found = place.shards(name) if name.endswith(".json") else place.open(name)
        if found is None:
            continue
        if not alternative:
            return WeightSet(place, name, found)
        others = sorted(names[position + 1 :], key=lambda other: ".bin" not in other)
        return open_weights(place, others)
    return None


def find_module(modules: Iterable[str], layer: Layer, where: object) -> str | None:
    names = {module: unwrapped(module) for module in modules}
    for ending in MODULES[layer]:
        found = sorted(
            module
            for module, name in names.items()
            if f".{name}".endswith(f".{ending}") or f"^{TRAINERS_MODULE.sub('', name)}" == ending
        )
        if len(found) > 1:
            raise WordtraceError(
                f"{where} has several {layer} embeddings: {', '.join(map(repr, found[:6]))}. "
                "Name one with `tensor:` in study.yml."
            )
        if found:
            return found[0]
    return None
