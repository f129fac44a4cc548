"""The writer, on a tiny random model with an adapter that is trained here as the real one is."""

import pytest

from benchmarks import writer_adapter
from benchmarks.writer_adapter import WrittenTheme, read_examples
from consultflow.errors import SettingsError
from consultflow.models.embedding.adapters import Adapter
from consultflow.models.local.naming import writer
from consultflow.models.local.naming.writer import likelihoods, prompt_of, write

ANSWERS = {"Fees are high": "dear", "Rooms are cold": "chilly", "NONE": "attached"}
PROMPTS = [prompt_of("Why", [answer]) for answer in ANSWERS.values()]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

    base, adapter = tmp_path_factory.mktemp("base"), tmp_path_factory.mktemp("adapter")
    words = dict.fromkeys(["<pad>", "</s>", "<unk>", *" ".join([*ANSWERS, *PROMPTS]).split(), *map(str, range(100))])
    core = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    core.post_processor = processors.TemplateProcessing("$A </s>", special_tokens=[("</s>", 1)])
    PreTrainedTokenizerFast(tokenizer_object=core, pad_token="<pad>", eos_token="</s>").save_pretrained(base)
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 16, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    config = T5Config(vocab_size=len(words), tie_word_embeddings=False, **sizes)
    T5ForConditionalGeneration(config).save_pretrained(base)
    settings = {"WRITER": str(base), "_PASSES": 200, "_RATE_ENDS": 200, "_RATE": 0.01, "_GROUP_SIZES": (1,)}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in settings.items():
            patch.setattr(writer_adapter, name, value)
        writer_adapter.train([("Why", [WrittenTheme(name, [text]) for name, text in ANSWERS.items()])] * 2, adapter)
        patch.setattr(writer, "ADAPTER", Adapter(adapter))
        yield str(base)


def test_it_writes_what_its_adapter_was_taught_and_nothing_for_a_remark_with_no_point(tiny, tmp_path):
    assert [names[:1] for names in write(tiny, PROMPTS, tmp_path)] == [["Fees are high"], ["Rooms are cold"], []]


def test_a_name_is_likely_after_its_own_answer_and_not_after_another(tiny, tmp_path):
    pairs = [(prompt, name) for prompt in PROMPTS[:2] for name in ("Fees are high", "Rooms are cold")]
    dear_fees, dear_rooms, chilly_fees, chilly_rooms = likelihoods(tiny, pairs, tmp_path)
    assert 0 > min(dear_fees, chilly_rooms) > max(dear_rooms, chilly_fees)


def test_what_it_has_read_once_needs_no_model(tiny, tmp_path, monkeypatch):
    def read():
        return write(tiny, PROMPTS, tmp_path), list(likelihoods(tiny, [(PROMPTS[0], "Fees are high")], tmp_path))

    first = read()
    monkeypatch.delattr(writer, "_load")
    assert read() == first


def test_it_is_shown_no_contact_details_and_only_the_start_of_a_long_answer():
    prompt = prompt_of("Why?", ["Write to someone@example.org \ud800", "word " * 500])
    assert "example.org" not in prompt
    assert prompt.encode().count(b"word") == 30


def test_a_writer_that_cannot_be_loaded_names_the_remedy(tmp_path):
    with pytest.raises(SettingsError, match=r"local\.writer"):
        write(str(tmp_path / "absent"), PROMPTS, tmp_path)


def test_every_theme_that_the_real_adapter_learns_from_has_four_answers():
    themes = [theme for _, own in read_examples() for theme in own]
    assert len(themes) > 3000
    assert {len(theme.answers) for theme in themes} == {4}
