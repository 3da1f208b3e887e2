"""The front covers each object once, whatever it is told. No GL here."""

import numpy as np
import pytest

import occlude
from harness.stage import CUBE
from occlude.culling.queries.front import Front
from occlude.shapes import place


@pytest.fixture
def scene():
    made = occlude.Scene()
    made.add_many(CUBE, place(np.random.default_rng(0).uniform(-50, 50, (400, 3))))
    return made


def front_of(scene):
    front = Front(scene.updated_objects().bvh)
    front.begin_frame()
    return front


def answer(front, nodes, passed, alone=True, frame=None):
    masks = (np.broadcast_to(value, len(nodes)) for value in (passed, alone))
    return front.learn(nodes, *masks, frame or front.frame)


@pytest.mark.parametrize("seed", range(8))
def test_any_answers_in_any_order_leave_each_object_covered_once(scene, seed):
    rng, front, bvh = np.random.default_rng(seed), front_of(scene), scene.updated_objects().bvh
    asked = []
    for _ in range(60):
        if rng.random() < 0.2:
            scene.add_many(CUBE, place(rng.uniform(-50, 50, (rng.choice([1, 70]), 3))))
        if rng.random() < 0.1 and len(nodes := list(scene)) > 1:
            nodes[rng.integers(1, len(nodes))].remove()
        scene.updated_objects()
        front.begin_frame()
        members = front.members()
        asked.append((members[~front.is_open[members]], members[front.is_open[members]], front.frame))
        closed, opened, frame = asked[-rng.integers(1, min(len(asked), 6) + 1)]
        answer(front, closed, rng.random(len(closed)) < 0.6, rng.random(len(closed)) < 0.8, frame)
        front.learn_from_probes(opened[rng.random(len(opened)) < 0.02], frame)
        assert sorted(bvh.leaves(front.nodes())) == sorted(bvh.leaves(bvh.roots))


def test_only_a_query_of_its_own_opens_a_node(scene):
    front = front_of(scene)
    root = front.nodes()
    answer(front, root, False)
    assert front.is_hidden(root).all()
    assert answer(front, root, True, alone=False).doubtful.tolist() == root.tolist()
    assert not front.is_hidden(root).any()
    assert front.nodes().tolist() == root.tolist()
    answer(front, root, True)
    assert len(front.nodes()) == 4


def test_a_verdict_lapses_when_later_frames_do_not_renew_it(scene):
    front = front_of(scene)
    answer(front, front.nodes(), True)
    nodes = front.nodes()
    answer(front, nodes, False)
    for _ in range(2):
        front.begin_frame()
        answer(front, nodes[1:], False)
    assert front.is_hidden(nodes).tolist() == [False, True, True, True]


def test_answers_from_before_a_cut_are_ignored(scene):
    front = front_of(scene)
    before = front.frame
    front.begin_frame()
    front.forget()
    answer(front, front.nodes(), False, frame=before)
    assert not front.is_hidden(front.nodes()).any()
