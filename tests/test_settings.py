from concurrent.futures import ThreadPoolExecutor

import pytest

from consultflow.data.workspace import Workspace
from consultflow.errors import ConflictError, SettingsError


def test_flags_beat_the_config_which_beats_the_workspace_and_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("CONSULTFLOW_SEED", "1")
    monkeypatch.setenv("CONSULTFLOW_LLM__CONCURRENCY", "3")
    root, config = tmp_path / "workspace", tmp_path / "config.toml"
    assert Workspace.create(root).settings.seed == 1
    assert Workspace.open(root, overrides={"seed": 2}).settings.seed == 2
    config.write_text("seed = 3\n[llm]\nmodel = 'named'\n")
    assert Workspace.open(root, config).settings.seed == 3
    assert Workspace.open(root, config, {"seed": 4}).settings.seed == 4
    remembered = Workspace.open(root).settings
    assert (remembered.seed, remembered.engine_name, remembered.llm.concurrency) == (4, "llm", 3)


def test_a_misspelt_setting_is_named_with_the_nearest_and_not_remembered(workspace, tmp_path):
    (tmp_path / "config.toml").write_text("[discovery]\nmax_theme = 5\n")
    with pytest.raises(SettingsError, match=r"did you mean discovery\.max_themes"):
        Workspace.open(workspace.root, tmp_path / "config.toml")
    assert Workspace.open(workspace.root).settings == workspace.settings


def test_comments_in_the_workspaces_settings_survive_a_flag(workspace):
    (workspace.root / "settings.toml").write_text("# Agreed with the policy team\nseed = 5\n")
    Workspace.open(workspace.root, overrides={"title": "Buses"})
    assert "# Agreed with the policy team" in (workspace.root / "settings.toml").read_text()


def test_a_workspace_is_private_to_its_owner(workspace):
    assert workspace.root.stat().st_mode & 0o077 == 0


def test_settings_do_not_change_under_a_run_in_progress(workspace):
    with workspace.exclusive(), ThreadPoolExecutor() as elsewhere, pytest.raises(ConflictError):
        elsewhere.submit(Workspace.open, workspace.root, overrides={"engine": "llm"}).result()
    assert Workspace.open(workspace.root).settings.engine_name == "local"
