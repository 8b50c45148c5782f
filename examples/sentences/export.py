#!/usr/bin/env python3
"""Saves all-MiniLM-L6-v2's weights, and the token ids of a query and some sentences, for sinter-sentences."""

import argparse
from pathlib import Path

import numpy as np
from transformers import AutoModel, AutoTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
QUERY = "How do I keep my bread from going stale?"
SENTENCES = Path(__file__).with_name("sentences.txt")
MOST_TOKENS = 256  # Where sentence-transformers cuts this model's input.


def export(folder: Path, model: str = MODEL, query: str = QUERY, sentences: Path = SENTENCES) -> None:
    lines = [query, *sentences.read_text(encoding="utf-8-sig").split("\n")]
    lines = [" ".join(line.split()) for line in lines if line.strip()]
    tokenizer = AutoTokenizer.from_pretrained(model)
    tokens = tokenizer(lines, padding=True, truncation=True, max_length=MOST_TOKENS, return_tensors="np")

    folder.mkdir(parents=True, exist_ok=True)
    for name, weight in AutoModel.from_pretrained(model).state_dict().items():
        np.save(folder / f"{name}.npy", weight.numpy())
    np.save(folder / "ids.npy", tokens["input_ids"].astype(np.int64))
    np.save(folder / "mask.npy", tokens["attention_mask"].astype(bool))
    (folder / "sentences.txt").write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=MODEL, help="a local copy of the model, instead of Hugging Face's")
    parser.add_argument("--query", default=QUERY)
    parser.add_argument("--sentences", type=Path, default=SENTENCES, help="UTF-8 text, a sentence on each line")
    arguments = parser.parse_args()
    if not arguments.query.strip():
        parser.error("the query is empty")
    try:
        export(arguments.folder, arguments.model, arguments.query, arguments.sentences)
    except UnicodeDecodeError:
        parser.error(f"{arguments.sentences} is not UTF-8; save it in that encoding")
    except OSError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
