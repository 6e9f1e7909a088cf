"""Two gloo processes, started by the shell scripts with no flags of their own."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from unittest import mock

import mmengine.runner.runner as runner_module
import pytest
import torch
from safetensors.torch import load_file

from mmseg_ext.engine.distributed import allow_cpu_processes
from tests.support import BED_SAM2, REPOSITORY, SAUGE, last_checkpoint, run_tool, tiny_config

SAVE_REPLICAS = {
    "custom_imports.imports": ["mmseg_ext", "tests.engine.replicas"],
    "custom_hooks": [dict(type="SaveReplicaHook")],
}


def launch(script, *arguments, machines=1):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    shared = dict(PYTHON=sys.executable, PYTHONPATH=REPOSITORY, CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS=1)
    shared |= dict(NNODES=machines, PORT=port, GLOO_SOCKET_IFNAME=socket.if_indextoname(1))
    command = [str(word) for word in (REPOSITORY / "tools" / script, *arguments)]
    processes = [
        subprocess.Popen(command, env=os.environ | {k: str(v) for k, v in dict(shared, NODE_RANK=n).items()})
        for n in range(machines)
    ]
    try:
        assert [process.wait(300) for process in processes] == [0] * machines
    finally:
        for process in processes:
            process.terminate()


def check_replicas_and_scores(config):
    work = config.parent / "work"
    saved = torch.load(last_checkpoint(config), weights_only=True)["state_dict"]
    for rank in (0, 1):
        torch.testing.assert_close(torch.load(work / f"replica_{rank}.pt"), saved, rtol=0, atol=0)

    launch("dist_test.sh", config, last_checkpoint(config), 2, "--work-dir", work / "two")
    (log,) = work.glob("two/*/scores_*.json")
    alone = run_tool("test", config, last_checkpoint(config))
    assert len(alone.test_dataloader.dataset) == 3
    assert {key: json.loads(log.read_text())[key] for key in alone.scores} == pytest.approx(alone.scores, abs=1e-6)


def test_sauge_on_two_machines_that_share_a_cache(tmp_path):
    # Six views for eight samples, so that the processes meet each other's entries.
    repeating = {"model.backbone.cache_gb": 1, "train_dataloader.dataset.pipeline.2": dict(angles=1, flips=1)}
    config = tiny_config(SAUGE, tmp_path, **SAVE_REPLICAS, **repeating)
    launch("dist_train.sh", config, 1, machines=2)
    check_replicas_and_scores(config)

    folder = Path(os.environ["MMSEG_EXT_CACHE"], "features")
    together = {path.name: load_file(path) for path in folder.iterdir()}
    folder.rename(folder.with_name("earlier"))
    run_tool("train", tiny_config(SAUGE, tmp_path / "alone", steps=3, **repeating))
    alone = {path.name: load_file(path) for path in folder.iterdir()}
    assert len(alone) == 6
    torch.testing.assert_close(together, alone, rtol=1e-2, atol=1e-2)


def test_bed_sam2_with_plain_and_synchronised_batch_norm(tmp_path):
    config = tiny_config(BED_SAM2, tmp_path, **SAVE_REPLICAS, **{"model.neck.norm_cfg": dict(type="SyncBN")})
    launch("dist_train.sh", config, 2)
    check_replicas_and_scores(config)


def test_where_mmengine_chooses_mps_several_processes_use_gloo_on_the_cpu():
    with (
        mock.patch("mmengine.device.utils.DEVICE", "mps"),
        mock.patch.dict(vars(runner_module), init_dist=None),
        mock.patch("torch.distributed.init_process_group") as start,
    ):
        allow_cpu_processes()
        assert runner_module.get_device() == "mps"
        runner_module.init_dist("pytorch", backend="nccl")
        assert start.call_args.args == ("gloo",) and runner_module.get_device() == "cpu"
