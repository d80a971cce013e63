from types import SimpleNamespace

import bootstrap


def test_it_falls_back_to_unpinned_versions_and_says_so(monkeypatch, capsys):
    commands = []

    def run(command, cwd):
        commands.append(command)
        return SimpleNamespace(returncode=int("--constraint" in command))

    monkeypatch.setattr(bootstrap.subprocess, "run", run)
    bootstrap.install(["pip", "install", "uv"])
    assert ["--constraint" in command for command in commands] == [True, False]
    assert "unpinned" in capsys.readouterr().err
