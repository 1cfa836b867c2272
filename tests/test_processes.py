import gc
import os
import time

from sifted.runtime import processes


def test_this_process_and_a_worker_share_the_tasks_and_the_order_is_kept(monkeypatch):
    monkeypatch.setattr(processes, "_TASK_ITEMS", 1)
    results = []

    def work(texts):
        time.sleep(0.02)
        return [(text, os.getpid()) for text in texts]

    for _, own in processes.map_texts(work, range(10**6), str, 2):
        results += own
        if len({process for _, process in results}) == 2:
            break
    assert [text for text, _ in results] == list(map(str, range(len(results))))
    assert (results[0][1], gc.isenabled()) == (os.getpid(), True)
