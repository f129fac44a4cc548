import pytest

from consultflow.errors import SettingsError
from consultflow.models.local.naming.writer import write

WORDS = [f" {first}{second}" for first in "BCDFGJbcdfgj" for second in "aeioulmnrs"]
OPENING, PROMPTS = " Ba ce di", [" fo gu", " ja be ci do", " Gl"]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A random model, in which a third of the words end a sentence."""
    import torch
    from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    folder, words = tmp_path_factory.mktemp("writer"), [*WORDS, *("." * n for n in range(1, 60))]
    core = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words)}, "."))
    core.pre_tokenizer, core.decoder = pre_tokenizers.Split(Regex(r" \w+"), "isolated"), decoders.Fuse()
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(words), initializer_range=0.5, **sizes)).eval()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder), tokenizer, model


def chances(tiny, text):
    _, tokenizer, model = tiny
    return model(tokenizer(text, return_tensors="pt").input_ids).logits[0, -1].softmax(0).detach()


def test_each_sentence_is_what_the_model_writes_for_that_prompt_alone(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr("torch.cpu._is_avx512_bf16_supported", lambda: False)
    lengths = []
    for opening, prompts in ((OPENING, PROMPTS[:2]), (OPENING, PROMPTS[2:]), (" Ba ce jo gi", PROMPTS)):
        written = write(tiny[0], opening, prompts, tmp_path)
        for prompt, words in zip(prompts, map(str.split, written), strict=True):
            lengths.append(len(words))
            for count, word in enumerate(words):
                following = chances(tiny, " ".join([opening + prompt, *words[:count]]))
                assert WORDS[(following if count else following[: len(WORDS)]).argmax()].strip() == word
    assert max(lengths) > 2
    monkeypatch.delattr("consultflow.models.local.naming.writer._load")
    assert write(tiny[0], opening, prompts, tmp_path) == written


def test_a_writer_that_cannot_be_loaded_names_the_remedy(tmp_path):
    with pytest.raises(SettingsError, match=r"local\.writer"):
        write(str(tmp_path / "absent"), OPENING, PROMPTS, tmp_path)
