"""Convert a Llama-architecture model with a byte-level BPE tokenizer (SmolLM2) to GGUF.

llama.cpp's packages ship no converter, so this covers the one family that scripts/model-server downloads.
Usage: to_gguf.py MODEL OUTPUT, where MODEL is a Hugging Face name or a folder.
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray

Tensor = NDArray[np.float32]

SUPPORTED = "only the SmolLM2 family can be converted; pass a ready .gguf file for any other model"


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def read_tensors(path: Path) -> Iterator[tuple[str, Tensor]]:
    """Read a safetensors file by hand, since NumPy has no bfloat16."""
    raw = np.memmap(path, dtype=np.uint8, mode="r")
    start = 8 + int.from_bytes(raw[:8].tobytes(), "little")
    header = json.loads(raw[8:start].tobytes())
    header.pop("__metadata__", None)
    for name, info in header.items():
        begin, end = info["data_offsets"]
        data = np.asarray(raw[start + begin : start + end])
        if info["dtype"] == "BF16":
            values = (data.view("<u2").astype(np.uint32) << 16).view(np.float32)
        else:
            values = data.view({"F16": "<f2", "F32": "<f4"}[info["dtype"]]).astype(np.float32)
        yield name, values.reshape(info["shape"])


def interleave(weights: Tensor, heads: int) -> Tensor:
    """Reorder each head's rows from two rotary halves to the adjacent pairs that llama.cpp rotates."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    steps = (tokenizer["pre_tokenizer"] or {}).get("pretokenizers", [])
    if [step["type"] for step in steps] != ["Digits", "ByteLevel"]:
        sys.exit(SUPPORTED)
    vocabulary: dict[str, int] = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(vocabulary, key=vocabulary.__getitem__)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if t in special else gguf.TokenType.NORMAL for t in tokens])
    writer.add_add_bos_token(False)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def add_tensors(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q": config["num_attention_heads"], "k": config["num_key_value_heads"]}
    for path in sorted(folder.glob("*.safetensors")):
        for name, weights in read_tensors(path):
            if rotated := re.search(r"\.([qk])_proj\.weight$", name):
                weights = interleave(weights, heads[rotated[1]])
            target = names.get_name(name, try_suffixes=(".weight",))
            if target is None:
                sys.exit(f"unknown tensor {name}: {SUPPORTED}")
            writer.add_tensor(target, weights if weights.ndim == 1 else weights.astype(np.float16))


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    model, output = sys.argv[1:]

    def fetch(*patterns: str) -> Path:
        return Path(model if Path(model).is_dir() else snapshot_download(model, allow_patterns=list(patterns)))

    # The small files come first, so that an unsupported model is refused before its weights are fetched.
    folder = fetch("config.json", "tokenizer*.json")
    config = read_json(folder / "config.json")
    if config.get("model_type") != "llama" or config.get("rope_scaling"):
        sys.exit(SUPPORTED)
    writer = gguf.GGUFWriter(output, "llama", use_temp_file=True)
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    add_tensors(writer, fetch("model*.safetensors"), config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
