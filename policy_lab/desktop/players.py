"""Who is at a game's controls: a person or a program, and perhaps a model that they correct."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from oracle.contract import Game
from oracle.framed import Framed
from oracle.games import GameLike
from oracle.seeds import TRAINING
from policy_lab.desktop.arguments import flaws, refuse
from policy_lab.desktop.live import LiveGame, keyed, own_game
from policy_lab.desktop.programs import Program
from policy_lab.desktop.takeover import choose_takeover_key
from policy_lab.players import PlayerName, identify_player
from structured_policy import Policy, PolicyError


@dataclass
class Players:
    live: LiveGame
    player: Program | None  # or else a person
    model: Program | None  # plays for as long as the player does not take over
    takeover_key: str | None

    @property
    def programs(self) -> list[Program]:
        return [each for each in (self.player, self.model) if each]

    def warm_up(self) -> None:
        """Whatever must be compiled is compiled now, and not while a window waits."""
        live = self.live
        if not live.game.compiled:
            return
        live.start(TRAINING[0])
        live.frames()
        live.totals()
        if live.world.ended():
            return
        for program in self.programs:
            program.start(TRAINING[0])
            program.move(live, None)
        option = live.legal()[0]
        if isinstance(live.game, Framed):
            live.copy().play_frame(option)
        live.play(option)


def _was_made_for(game: Game, player: PlayerName | None) -> bool:
    found = None if player is None else identify_player(game, player)
    return isinstance(found, Policy) and found.about.get("game") == game.name


def set_up(
    game: GameLike,
    settings: Mapping[str, Any],
    player: PlayerName | None,
    reaction_ms: float | None,
    noise: float | None,
    game_name: str | None,
    model: PlayerName | None = None,
    takeover_key: str | None = None,
    *,
    is_recorded: bool = False,
) -> Players:
    """The arguments are those of the commands."""
    own = own_game(game, settings)
    made = keyed(own)
    if made.name != own.name and _was_made_for(own, player):
        if is_recorded or reaction_ms:
            fix = f"record a player of {made.name}, such as rule, or watch this one with no reaction time"
            raise PolicyError(f"this model's moves in {own.name} are not keys; {fix}")
        made = own.for_screen()
    program = corrected = None
    if player is None:
        refuse("is for a program; name one with --player", reaction_ms=reaction_ms, noise=noise)
    else:
        refuse("is for a person; leave it out, or leave out --player", takeover_key=takeover_key)
        program = Program(made, player, game_name, *flaws(reaction_ms, noise))
        made = program.game
    if model is not None:
        corrected = Program(made, model, game_name)
        made = corrected.game
    live = LiveGame(made, has_keys=is_recorded or program is None or program.needs_keys)
    if corrected and not program:
        assert live.controls
        takeover_key = choose_takeover_key(takeover_key, live.controls.keys)
    return Players(live, program, corrected, takeover_key)
