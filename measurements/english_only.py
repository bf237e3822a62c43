"""What a reader of English alone scores on generated items, script by script.

    python measurements/english_only.py [--seeds N] [--encoder NAME]

The readers are told the English key and pick an option by its spelling. `--encoder` adds a real
English text encoder, such as sentence-transformers/all-MiniLM-L6-v2, which picks by meaning.
Put another checkout's `src` on PYTHONPATH to measure that one.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.english_only import (
    KIND_SETS,
    above_chance,
    gains,
    letters,
    likeness,
    option_sets,
    recognition,
)

from scriptgap.languages.folders import bundled_languages

Measure = Callable[[str, str], float]


def by_meaning(name: str, texts: list[str]) -> Measure:
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    batch = tokenizer(texts, padding=True, return_tensors="pt")
    with torch.inference_mode():
        sums = (model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(dim=1)
    vectors = dict(zip(texts, torch.nn.functional.normalize(sums).numpy(), strict=True))
    return lambda text, english: float(vectors[text] @ vectors[english])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--encoder")
    arguments = parser.parse_args()
    print("Points above chance, ± a 95% margin that allows for returning concepts.\n")
    print("| Language | Script | Kinds | Plain likeness | Any likeness | Encoder |")
    print("|---|---|---|---|---|---|")
    for language in bundled_languages():
        for kinds in KIND_SETS:
            sets = option_sets(language, kinds, range(arguments.seeds))
            options = [option for four, _ in sets for option in four]
            # A script without Latin letters gives these readers nothing to go by.
            for script in (name for name in language.scripts if letters(options[0][name])):
                measures = [recognition, likeness]
                if arguments.encoder:
                    texts = {option[name] for option in options for name in (script, "english")}
                    measures.append(by_meaning(arguments.encoder, sorted(texts)))
                found = (above_chance(gains(sets, script, measure)) for measure in measures)
                cells = " | ".join(f"{gain:+.1f} ± {1.96 * error:.1f}" for gain, error in found)
                print(f"| `{language.code}` | {script} | {kinds} | {cells} |")


if __name__ == "__main__":
    main()
