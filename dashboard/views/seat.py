"""Take a seat: trade in an agent's place, and see who did better."""

import math
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import streamlit as st

from msrlab.agents.view import View as TraderView
from msrlab.analysis.heard import heard
from msrlab.analysis.thinning import largest
from msrlab.dashboard.charts import draw
from msrlab.dashboard.choices import choose
from msrlab.dashboard.controls import number, put, text
from msrlab.dashboard.form import from_typed
from msrlab.dashboard.game import Board, Game, Trade, Wait
from msrlab.dashboard.tab import Place, Request, Tab, own, this_tab
from msrlab.dashboard.tables import download, small_table
from msrlab.dashboard.view import View, toolbar
from msrlab.dashboard.words import caption, figures, heading, refuse, say
from msrlab.exchange.errors import InputError
from msrlab.exchange.rules.registry import ACCOUNT_KEYS
from msrlab.figures.seat import quote_so_far
from msrlab.report.text import amount, instant, percent
from msrlab.runs import Run
from msrlab.scenario.fields import LARGEST_AMOUNT
from msrlab.scenario.plan import Plan
from msrlab.subjects import Subject

MOST_ROWS = 8
SHARES, UNTIL, SEED = "seat shares", "seat until", "seat seed"


def show(subject: Subject) -> None:
    tab, work = this_tab(), this_tab().work
    assert subject.plan is not None
    with toolbar():
        _button("Undo", _undo, icon=":material/undo:", disabled=not work.games)
        if work.game is not None:
            _button("Leave the seat", lambda: work.games.append(None))
    if work.game is None:
        _offer_seats(subject.plan)
        return
    board = tab.board_for(work.game)
    if board.markets:
        _turn(board, work.game)
    else:
        _ending(tab, board)


def _button(label: str, act: Callable[[], object], **looks: object) -> None:
    """A click counts only in the state in which the button was drawn, so a second does nothing."""
    work = this_tab().work
    drawn = work.clicks

    def click() -> None:
        if work.clicks == drawn:
            try:
                act()
                work.clicks, work.slip = drawn + 1, ""
            except InputError as error:
                work.slip = str(error)

    st.button(label, key=own(f"seat {label} {drawn}"), on_click=click, **looks)  # type: ignore[arg-type]


def _undo() -> None:
    del this_tab().work.games[-1:]


def _typed(key: str, wanted: str, low: float, high: float, empty: float | None = None) -> float:
    value = from_typed(this_tab().work.settings.get(key, ""))
    value = empty if value is None else value
    if isinstance(value, bool) or not (isinstance(value, int | float) and low <= value <= high):
        raise InputError(f"type {wanted}. Nothing has changed.")
    return value


def _say_slip() -> None:
    with st.container():
        if slip := this_tab().work.slip:
            refuse(slip)


def _offer_seats(plan: Plan) -> None:
    say(
        "Trade in an agent's place. You come to the market when it would, and know what it would. "
        "The other views show what happens on the scenario's seed, so type another for a fair test."
    )
    groups = [group for group in plan.groups if group.markets]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        group = groups[choose("Agent", [group.name for group in groups], "seat agent")]
        member = 1
        if group.members > 1:
            member = number("Member", 1, group.members, f"seat member {group.name}", width=150)
        text("Seed", SEED, placeholder=str(plan.scenario.seed), width=150)
        _button("Take the seat", partial(_begin, plan, group.name, member - 1), type="primary")
    _say_slip()


def _begin(plan: Plan, agent: str, member: int) -> None:
    wanted = "a whole number from 0 as the seed"
    if (seed := _typed(SEED, wanted, 0, 2**63 - 1, plan.scenario.seed)) % 1:
        raise InputError(f"type {wanted}. Nothing has changed.")
    this_tab().work.games.append(Game(plan, agent, member, int(seed)))


def _turn(board: Board, game: Game) -> None:
    plan, top = game.plan, st.container()
    left, right = st.columns([2, 3], gap="large")
    with left:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            names = [plan.listings[market].name for market in board.markets]
            market = board.markets[choose("Market", names, "seat market")]
            view = board.sitting.view(market)
            first = view.outcomes.index(view.target or view.outcomes[0])
            band = choose("Outcome", view.outcomes, f"seat band {market}", first)
            text("Shares", SHARES, width=100)
            _button("Buy", partial(_trade, game, view, Trade(market, band, 1)), type="primary")
            _button("Sell", partial(_trade, game, view, Trade(market, band, -1)))
        with st.container(horizontal=True, vertical_alignment="bottom"):
            text("Until time", UNTIL, placeholder="your next visit", width=140)
            _button("Wait", partial(_wait, game, view.time))
            _button("Wait to the end", lambda: _move(game, Wait(math.inf)))
        _say_slip()
        _holdings(board, market, band)
        _orders(board)
    with top:
        _headline(board, view, band)
    with right:
        draw(quote_so_far(view, band, plan.duration))
        player = board.sitting.player
        news = heard(board.sitting.world, player.group, player.account)
        _latest("News", ["Time", "What"], [[instant(time), what] for time, what in news])


def _move(game: Game, move: Trade | Wait) -> None:
    this_tab().work.games.append(game.after(move))


def _trade(game: Game, view: TraderView, one: Trade) -> None:
    shares = _typed(SHARES, "a number of shares above 0, such as 10", 1e-12, LARGEST_AMOUNT)
    if view.halted:
        raise InputError("trading is halted: wait for a later visit. Nothing has changed.")
    _move(game, one._replace(shares=one.shares * shares))
    put(SHARES, "")


def _wait(game: Game, now: float) -> None:
    end = game.plan.duration
    _move(game, Wait(_typed(UNTIL, f"a time from {now:g} to {end:g}, or none", now, end, now)))
    put(UNTIL, "")


def _headline(board: Board, view: TraderView, band: int) -> None:
    shown = {
        "You are": board.game.agent,
        "Time": f"{instant(view.time)} of {board.game.plan.duration:g}",
        f"Quote for {view.outcomes[band]}": "Halted" if view.halted else percent(view.quote[band]),
        "Paid so far": amount(view.spent),
    }
    figures(shown | ({"Free cash": amount(view.free_cash)} if view.free_cash < math.inf else {}))


def _holdings(board: Board, market: int, band: int) -> None:
    view = board.sitting.view(market)
    rows = sorted({band, *largest(view.quote, MOST_ROWS)})
    columns = {
        "Outcome": [view.outcomes[row] for row in rows],
        "Quote": list(map(percent, view.quote[rows])),
    }
    if view.belief is not None:
        columns["Belief"] = list(map(percent, view.belief[rows]))
    columns["Shares"] = list(map(amount, view.shares[rows]))
    listing = board.game.plan.listings[market]
    if view.exposure.any():
        band_of = listing.band_of[listing.stands]
        by_band = np.bincount(band_of, view.exposure[listing.stands]) / np.bincount(band_of)
        columns["Exposure"] = list(map(amount, by_band[rows]))
    if not view.liquidity:
        bids = (view.bids(view.outcomes[row]) for row in rows)
        columns["Best bid"] = [
            f"{amount(b[0][1])} at {percent(b[0][0])}" if b else "" for b in bids
        ]
    small_table(pd.DataFrame(columns))
    notes = [f"A share pays 1 if its outcome happens. The market closes at time {view.closes:g}."]
    notes += [f"Trades are refunded unless {name} = {it}." for name, it in listing.given.items()]
    if view.stake and (wants := board.sitting.group.spec.decision_paid):
        notes.append(f"You are paid {amount(view.stake)} if the markets decide on {wants}.")
    elif view.stake:
        threshold = board.sitting.group.spec.threshold_paid
        how = "times" if threshold is None else f"if {percent(threshold)} is reached by"
        notes.append(f"You are paid {amount(view.stake)} {how} the fixing of {view.target}.")
    notes += _on_the_fixing(board.game.plan, market, matters=bool(view.stake))
    if view.risk_tolerance < math.inf:
        notes.append(f"Risk tolerance: {amount(view.risk_tolerance)}.")
    terms = view.rules
    notes += [f"{k.label}: {terms[k.name]:g}." for k in ACCOUNT_KEYS if terms[k.name] != k.off]
    caption(" ".join(notes))


def _on_the_fixing(plan: Plan, market: int, *, matters: bool) -> Iterator[str]:
    rules, fixes = plan.scenario.rules, plan.listings[market].fixes
    span = f"from time {fixes - rules.window_before(fixes):g} to {fixes:g}"
    if matters or rules.surveillance or rules.fixing == "random":
        how = {"average": f"mean quote {span}", "random": f"quote at a random moment {span}"}
        yield f"The fixing is the {how.get(rules.fixing, f'quote at time {fixes:g}')}."
    if watch := rules.surveillance:
        yield (
            f"Raising a price by more than {watch.move:g} within {watch.window:g} of it "
            f"is fined {amount(watch.fine)}."
        )


def _orders(board: Board) -> None:
    rows, listings = [], board.game.plan.listings
    for time, (market, band, shares), fraction, paid in board.fills:
        where = f" in {listings[market].name}" if len(listings) > 1 else ""
        verb, name = "Buy" if shares > 0 else "Sell", listings[market].bands[band]
        order, filled = f"{verb} {amount(abs(shares))} {name}{where}", abs(shares) * fraction
        rows.append([instant(time), order, amount(filled), amount(paid)])
    if rows:
        _latest("Your orders", ["Time", "Order", "Filled", "Paid"], rows)
    if any(fill.fraction < 1 for fill in board.fills):
        caption("An order fills only as far as the limits, your cash and the market allow.")


def _latest(title: str, columns: list[str], rows: list[list[str]]) -> None:
    heading(title if len(rows) <= MOST_ROWS else f"{title}: the latest, of {len(rows):,}")
    if rows:
        small_table(pd.DataFrame(rows[::-1][:MOST_ROWS], columns=columns), words=(0, 1))
    else:
        caption("None so far.")


def _ending(tab: Tab, board: Board) -> None:
    game, run, spec = board.game, board.run, board.sitting.group.spec
    yours, its = board.results
    outcome = run.summary["outcome"]
    gains = {"Your gain": yours.gain, f"The {spec.strategy} strategy's": its.gain}
    figures(
        {"You were": game.agent, "Seed": str(game.seed)}
        | {name: _money(gain) for name, gain in gains.items()}
        | {"Outcome": outcome or "Unsettled"}
    )
    if not board.sitting.player.visits:
        say("On this seed the agent never came to the market. Try another seed or agent.")
    rows = [("Gain", yours.gain, its.gain)]
    rows += [("Of which from the stake", yours.stake, its.stake)] * spec.attacks
    if not math.isnan(yours.expected):
        rows.append(("Expected money, given everybody's news", yours.expected, its.expected))
    names = run.plan.outcomes.names
    shown = {*range(min(len(names), MOST_ROWS)), names.index(outcome or names[0])}
    rows += [(f"Payoff if {names[k]}", yours.payoff[k], its.payoff[k]) for k in sorted(shown)]
    left, right = st.columns(2, gap="large")
    with left:
        heading("On the same seed")
        worded = [[label, _money(one), _money(other)] for label, one, other in rows]
        frame = pd.DataFrame(worded, columns=["", "You", f"The {spec.strategy} strategy"])
        small_table(frame, marked=f"Payoff if {outcome}")
        caption(
            "An attacker's gain is what it expects, beyond a run without the attack."
            if spec.attacks
            else "A gain is the sure amount that the trades are worth by the agent's own belief, "
            "if it has one."
        )
        with st.container(horizontal=True):
            place = Place(f"{game.agent} by hand, seed {game.seed}", uploaded=True)
            request = Request(place, "Replay", upload=run.plan)
            st.button("Replay this run", type="primary", on_click=tab.open, args=(request,))
            download("run.zip", partial(_packed, run), "application/zip")
    with right:
        _orders(board)


def _money(value: float) -> str:
    return "n/a" if math.isnan(value) else amount(value, signed=True)


def _packed(run: Run) -> bytes:
    with tempfile.TemporaryDirectory() as name:
        run.save(folder := Path(name) / "run")
        return Path(shutil.make_archive(str(folder), "zip", name, "run")).read_bytes()


def _has_trader(subject: Subject) -> bool:
    return subject.plan is not None and any(group.markets for group in subject.plan.groups)


VIEW = View("Take a seat", show, _has_trader)
