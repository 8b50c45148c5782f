"""sinter-sentences against the same model in PyTorch."""

from functools import partial

import numpy as np
import torch
from sentences.export import export
from transformers import AutoModel

from .runner import Runner, median_ms


@torch.inference_mode()
def embed(model: torch.nn.Module, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    states = model(input_ids=ids, attention_mask=mask).last_hidden_state
    embeddings = torch.nn.functional.normalize((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
    if embeddings.is_cuda:
        torch.cuda.synchronize()
    return embeddings


def compare(runner: Runner) -> None:
    folder = runner.folder / "minilm"
    export(folder, runner.model)
    ids, mask = (torch.from_numpy(np.load(folder / name)).long() for name in ("ids.npy", "mask.npy"))
    model = AutoModel.from_pretrained(runner.model).eval()
    expected = embed(model, ids, mask).numpy()

    for place in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        time = median_ms(partial(embed, model.to(place), ids.to(place), mask.to(place)))
        print(f"PyTorch {torch.__version__} on {place}: {time:.3f} ms")
    for device in runner.devices:
        print(runner.run("sinter-sentences", device, folder), end="")
        runner.check_close(f"embeddings on {device}", runner.take("sentence-embeddings.npy"), expected, 1e-4)
