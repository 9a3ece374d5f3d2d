"""From frames to a decision beside Stable-Baselines3's CNN policy, and how sight's time grows with the pixels.

python benchmarks/screens.py
"""

import time
from collections import deque
from collections.abc import Callable

import gymnasium
import numpy as np
import torch
from measure import best_of_turns
from stable_baselines3.common.atari_wrappers import WarpFrame
from stable_baselines3.common.policies import ActorCriticCnnPolicy

from oracle import ScreenPolicy, seeds
from oracle.adapters.atari import AtariGame
from oracle.contract import Picture
from oracle.sight.learning import Moment, learn_sight
from oracle.sight.observer import Observer
from policy_lab.outputs import text_table
from structured_policy import SIGHT_FILE, Policy, bundled_models

DECISIONS = 300
SIZES = ((160, 210), (640, 480), (1280, 720), (1920, 1080))
SCENE_FRAMES = 12


def played_frames(policy: ScreenPolicy) -> list[list[Picture]]:
    game = AtariGame(policy.policy.about["game"].partition(":")[2])
    world = game.new_world()
    world.start(seeds.TRAINING[0])
    decisions = []
    while len(decisions) < DECISIONS:
        decisions.append([frame.copy() for frame in game.latest_frames(world)])
        world.game.play(policy.decide(decisions[-1]).choice)
    return decisions


def cnn_player(shape: tuple[int, ...], actions: int) -> Callable[[list[Picture]], object]:
    """What AtariWrapper and VecFrameStack do to a decision's frames, and then `predict`, with random weights."""
    screen = gymnasium.Env()
    screen.observation_space = gymnasium.spaces.Box(0, 255, shape, np.uint8)
    warp = WarpFrame(screen)
    stacked = gymnasium.spaces.Box(0, 255, (4, 84, 84), np.uint8)
    network = ActorCriticCnnPolicy(stacked, gymnasium.spaces.Discrete(actions), lambda _: 0.0)
    stack = deque([np.zeros((84, 84), np.uint8)] * 4, 4)

    def decide(frames: list[Picture]) -> object:
        stack.append(warp.observation(np.maximum(*frames))[..., 0])
        return network.predict(np.stack(stack), deterministic=True)

    return decide


def decision_row(name: str) -> list[str]:
    policy = ScreenPolicy.from_pretrained(name)
    decisions = played_frames(policy)
    peer = cnn_player(decisions[0][0].shape, len(policy.options))
    ours, theirs = best_of_turns(
        lambda: list(map(policy.decide, decisions)),
        lambda: list(map(peer, decisions)),
        count=DECISIONS,
        clock=time.process_time,
    )
    return [name, f"{ours:.0f} µs", f"{theirs:.0f} µs", f"{theirs / ours:.1f}×"]


def scene(width: int, height: int, step: int, *, scrolls: bool) -> Picture:
    """Ten sprites over posts, all of which grow with the picture."""
    frame = np.full((height, width, 3), 40, np.uint8)
    places = np.arange(width) + scrolls * step * (width // 80)
    frame[height * 2 // 3 :, np.sin(places * 40 / width) + np.sin(places * 67 / width) > 0] = (120, 80, 30)
    for sprite in range(10):
        left = width * ((7 * sprite + 4 * step) % 90) // 100
        top = height * sprite // 16
        frame[top : top + height // 25, left : left + width // 20] = (250, 25 * sprite, 60)
    return frame


def growth_row(width: int, height: int, *, scrolls: bool) -> list[str]:
    frames = [scene(width, height, step, scrolls=scrolls) for step in range(SCENE_FRAMES)]
    sight = learn_sight(lambda: [[Moment([frame], None) for frame in frames]], ["only"])
    assert sight.scrolls == scrolls
    observer = Observer(sight)
    [spent] = best_of_turns(lambda: list(map(observer.look, frames)), count=len(frames), clock=time.process_time)
    view = "scrolling" if scrolls else "still"
    return [view, f"{width}×{height}", f"{spent:,.0f} µs", f"{spent * 1000 / (width * height):.2f} ns"]


def main() -> None:
    torch.set_num_threads(1)
    names = [name for name, folder in bundled_models().items() if (folder / SIGHT_FILE).exists()]
    names = [name for name in names if Policy.from_pretrained(name).about["game"].startswith("atari:")]
    print(text_table(["model", "frames to a decision", "SB3's CNN", "ratio"], list(map(decision_row, names))))
    rows = [growth_row(*size, scrolls=scrolls) for scrolls in (False, True) for size in SIZES]
    print(text_table(["view", "frame", "sight", "a pixel"], rows))


if __name__ == "__main__":
    main()
