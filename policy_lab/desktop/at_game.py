"""Plays games by keys, one after another: in a window or as fast as can be, and recorded or not."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from oracle.errors import exit_as_error
from oracle.framed import Framed
from oracle.keys import NO_KEY
from oracle.seeds import parse_seeds, training_seeds
from policy_lab.desktop.access import check_display
from policy_lab.desktop.game_take import GameTake
from policy_lab.desktop.live import LiveGame, Move
from policy_lab.desktop.pacing import Pace, Stop, stop_on_signals
from policy_lab.desktop.players import Players
from policy_lab.desktop.replaying import Replayer, command_of
from policy_lab.desktop.take import GameInfo, TakeInfo
from policy_lab.desktop.takeover import Takeover, takeover_help
from policy_lab.desktop.window import Window
from policy_lab.outputs import figure, progress_bar, say

_SECONDS_AT_THE_END = 1.0  # for which a game's last picture stays


def seeds_to_play(seeds: str | Iterable[int] | None) -> Iterable[int]:
    """By default they are new each time, or two recordings of one program would hold the same games."""
    if seeds is not None:
        return parse_seeds(seeds)
    rng = np.random.default_rng()
    return iter(lambda: training_seeds(rng, 1)[0], None)


class _Step(NamedTuple):
    """A decision, or one frame of it."""

    move: Move
    is_players: bool  # and not the model's


class _Sitting:
    def __init__(self, players: Players, window: Window | None, stop: Stop) -> None:
        live = self._live = players.live
        self._players = players
        self._window = window
        self._stop = stop
        self._rate = live.game.pictures_per_second
        self._by_frames = isinstance(live.game, Framed) and window is not None
        self._steps = getattr(live.game, "decision_frames", 1) if self._by_frames else 1
        self._pace = Pace(self._rate * self._steps)
        self._takeover = Takeover()
        self._played: str | None = None
        self._note = ""

    def _show(self, note: str) -> list[str]:
        """Returns the keys that are held."""
        assert self._window
        name, score = next(iter(self._live.totals().items()))
        picture = np.maximum.reduce(self._live.frames())  # a sprite that flickers is in only one of them
        self._window.show(picture, f"{name} {figure(score)}\n{note}")
        self._pace.wait()
        return self._window.held()

    def _wait_for_a_fresh_key(self) -> None:
        assert self._live.controls
        note = f"Press a key to start: {', '.join(self._live.controls.keys)}. Esc ends."
        for should_be_held in (False, True):
            while bool(self._show(note)) != should_be_held and not self._stop.asked:
                pass

    def _persons_keys(self) -> list[str]:
        if not self._window:
            return []
        held = self._show(self._note)
        while not (self._window.has_focus or self._players.player or self._stop.asked):
            held = self._show("Paused. Click here to go on.")
        return held

    def _step(self, seconds: float, players_move: Move | None, models_move: Move | None) -> _Step:
        held = self._persons_keys()
        if models_move:
            acts = players_move.option != models_move.option if players_move else bool(held)
            is_taken_over = self._takeover.is_on(seconds, person_acts=acts)
            self._note = "You play." if is_taken_over else takeover_help(self._players.takeover_key)
            if not is_taken_over:
                return _Step(models_move, False)
        game_keys = [key for key in held if key != self._players.takeover_key]
        return _Step(players_move or self._live.move_by_keys(game_keys), True)

    def _play_decision(self, seconds: float) -> _Step:
        live = self._live
        players = self._players
        moves = [each.move(live, self._played) if each else None for each in (players.player, players.model)]
        steps: list[_Step] = []
        while len(steps) < self._steps and not live.world.ended():
            steps.append(self._step(seconds, *moves))
            (live.play_frame if self._by_frames else live.play)(steps[-1].move.option)
        command = command_of([step.move for step in steps])
        self._played = command.option
        return _Step(command, any(step.is_players for step in steps))

    def _take_info(self, seed: int) -> TakeInfo:
        game = self._live.game
        players = self._players
        assert self._live.controls
        return TakeInfo(
            rate=self._rate,
            frames_per_decision=len(self._live.frames()),
            keys=list(self._live.controls.keys),
            game=GameInfo(game.name, game.version, game.chosen_settings, seed),
            player=players.player.info if players.player else None,
            model=players.model.info.name if players.model else None,
            person=[] if players.model else None,
        )

    def start(self, seed: int) -> None:
        self._live.start(seed)
        self._takeover = Takeover()
        self._played = None
        for program in self._players.programs:
            program.start(seed)
        if not self._players.programs:
            self._wait_for_a_fresh_key()

    def _decisions(self, most: float, take: GameTake | None, replayer: Replayer | None) -> Iterator[_Step]:
        decision = 0
        while True:
            if take:
                if replayer:
                    take.mark_unlabelled(replayer.unlabelled(), decision)
                take.add_frames(decision, self._live.frames())
            if self._live.world.ended() or self._stop.asked or decision >= most:
                return
            if replayer:
                replayer.before()
            step = self._play_decision(decision / self._rate)
            if replayer:
                replayer.after(step.move.option)
            if take:
                take.add_keys(step.move.keys)
                if self._players.model and step.is_players:
                    take.mark_person(decision)
            decision += 1
            yield step

    def play(self, seed: int, most: float, recording: Path | None, bar: Any) -> dict[str, Any]:
        """Plays at most so many decisions of the game that was started, and reports on it."""
        live = self._live
        replayer = Replayer(live) if self._by_frames and not self._players.player else None
        decisions = players_decisions = 0
        with ExitStack() as stack:
            take = stack.enter_context(GameTake(recording, self._take_info(seed))) if recording else None
            for step in self._decisions(most, take, replayer):
                decisions += 1
                players_decisions += step.is_players
                bar.update(1 / self._rate)
            report = {"seed": seed, "finished": bool(live.world.ended()), "totals": live.totals()}
            report |= {"seconds": decisions / self._rate, "decisions": decisions}
            if self._players.model:
                report["taken_over_seconds"] = players_decisions / self._rate
            if replayer:
                replayer.finish()
                report["unlabelled"] = len(replayer.unlabelled())
            if take:
                assert take.writer.info.game
                take.writer.info.game.totals = live.totals()
                take.mark_unlabelled(replayer.unlabelled() if replayer else [], None)
                report["take"] = str(take.writer.folder) if take.writer.is_usable else None
        return report

    def show_the_end(self) -> None:
        for _ in range(math.ceil(_SECONDS_AT_THE_END * self._rate * self._steps)):
            if self._window and not self._stop.asked:
                self._show("The game is over.")


def _say_keys(live: LiveGame) -> None:
    assert live.controls
    pressed = {option: keys for option, keys in live.controls.option_keys.items() if keys != NO_KEY}
    meanings = [keys if keys == option else f"{keys} for {option}" for option, keys in pressed.items()]
    say(f"The keys of {live.game.name}: {', '.join(meanings)}. Esc ends.")


def play_games(players: Players, seeds: Iterable[int], seconds: float, recording: Path | None = None) -> dict[str, Any]:
    """Until the seeds or the seconds of play run out. There is a window unless programs alone are being recorded."""
    live = players.live
    rate = live.game.pictures_per_second
    left = max(np.rint(seconds * rate), 1)  # decisions
    games = []
    with ExitStack() as stack:
        stack.enter_context(exit_as_error(live.game.name))
        stop = stack.enter_context(stop_on_signals())
        window = None
        if not (players.player and recording):
            check_display()
            players.warm_up()
            keys = [*(live.controls.keys if live.controls else ()), *filter(None, [players.takeover_key])]
            window = stack.enter_context(Window(live.game.name, keys, stop.ask))
        if not players.player:
            _say_keys(live)
        total = seconds if math.isfinite(seconds) else 0
        bar = stack.enter_context(progress_bar("record", total, unit="s", unit_scale=True, disable=window is not None))
        sitting = _Sitting(players, window, stop)
        for seed in seeds:
            sitting.start(seed)
            if stop.asked:
                break
            games.append(sitting.play(seed, left, recording, bar))
            left -= max(games[-1]["decisions"], 1)
            if left <= 0 or stop.asked:
                break
            sitting.show_the_end()
    return {"game": live.game.name, "games": games}
