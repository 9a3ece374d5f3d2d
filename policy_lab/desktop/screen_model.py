"""A model that learnt from a recording, and where on the screen it can play."""

from oracle.keys import held_keys
from oracle.sight.policy import ScreenPolicy
from oracle.sight.recorded import Recorded, for_game
from policy_lab.desktop.appearance import Appearance
from policy_lab.desktop.key_names import parse_key
from policy_lab.desktop.programs import player_name
from policy_lab.desktop.region import Region, RegionLike, parse_region
from policy_lab.outputs import PathLike
from structured_policy import ModelError, Policy, PolicyError, as_policy, located


class ScreenModel:
    def __init__(self, model: PathLike | Policy, game_name: str | None, region: RegionLike | None) -> None:
        self.name = player_name(model)
        loaded = as_policy(model)
        with located("--game-name"):
            policy = for_game(loaded, game_name)
        with located(self.name):
            recorded = Recorded.of(policy)
            if recorded is None:
                fix = "watch it with --game, or train one with --data RECORDING"
                raise ModelError(f"this model did not learn from a recording, so it has no keys to press; {fix}")
            self.rate = recorded.rate
            self.appearance = Appearance(recorded.appearance)
            self.policy = ScreenPolicy(policy)
            self.option_keys = {
                option: frozenset(parse_key(key, "its options") for key in held_keys(option))
                for option in self.policy.options
            }
        self.keys = sorted(frozenset().union(*self.option_keys.values()))
        height, width = self.policy.sight.size
        if region is None and recorded.region is None:
            raise PolicyError(f"{self.name}: its recording does not say where the game is; give --region LEFT,TOP")
        usual = recorded.region or Region(0, 0, width, height)
        self.region = parse_region(usual if region is None else region, usual[2:])
        self.zoom = self.region.width // width
        if (self.region.width, self.region.height) != (self.zoom * width, self.zoom * height):
            found = f"{self.region.width}×{self.region.height}"
            raise PolicyError(f"--region: its size must be {width}×{height}, or a whole multiple of that; got {found}")
