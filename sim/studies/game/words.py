"""One game's answers in plain words."""

from typing import Any

from sim.report.words import counted, names, number

Row = dict[str, Any]
STABLE = {
    "rational": "individually rational",
    "nash": "Nash stable",
    "individual": "individually stable",
    "core": "core-stable",
    "strict_core": "strictly core-stable",
}


def game_text(row: Row) -> list[str]:
    rules = "".join(f", {name} {row[name]}" for name in ("fee", "max_size", "preference") if name in row)
    if row["task"] == "table":
        source = f", from {row['replicates']:,} repeats" if "replicates" in row else ""
        lines = [f"The table's game, with sizes {row['sizes']}: {row['cost']} cost{rules}{source}."]
    else:
        source = f", from {row['replicates']:,} replicates" if "replicates" in row else ""
        lines = [
            f"Sizes {row['sizes']} at r = {number(row['r'])}: task {row['task']}, method {row['method']}, "
            f"{row['cost']} cost{rules}{source}. Players count from 0."
        ]
    return lines + [line for say in (_optimum, _prices, _partition, _dynamics, _fairness) if (line := say(row))]


def _standing(row: Row, name: str) -> str:
    stable = STABLE[row["stability"]]
    return {
        "stable": f"is {stable}.",
        "unstable": f"is not {stable}: {row[f'{name}_deviation']}.",
        "undecided": f"may or may not be {stable}: a comparison is too close to call.",
    }[row[f"{name}_status"]]


def _optimum(row: Row) -> str:
    if "optimal" not in row:
        return ""
    lead = "The best arrangement is"
    if row.get("optimal_rivals"):
        rivals = counted(row["optimal_rivals"], "other")
        lead = f"The optimum is undecided. Too close to call against {rivals}, the cheapest as measured is"
    return (
        f"{lead} {row['optimal']}, at a cost of {number(row['optimal_cost'], 6)}; all alone costs "
        + number(row["local_cost"], 6)
        + (
            f" and all together {number(row['grand_cost'], 6)}."
            if "grand_cost" in row
            else ", and all together cannot form."
        )
        + (f" It {_standing(row, 'optimal')}" if "optimal_status" in row else "")
    )


def _prices(row: Row) -> str:
    stable, count = STABLE[row["stability"]], row["stable_count"]
    if count == 0:
        return f"No partition is {stable}, so there is no price of anarchy or of stability."
    if row.get("undecided_count"):
        parts = [
            f"Shown to be {stable}: {counted(row['shown_stable'], 'partition')}; undecided: {row['undecided_count']:,}."
        ]
    else:
        parts = [] if count is None else [f"{counted(count, 'partition')} {'is' if count == 1 else 'are'} {stable}."]
    for name, extreme in (("anarchy", "worst"), ("stability", "best")):
        column = f"price_of_{name}"
        if row[column] is not None:
            exact, se = row.get(f"{column}_exact"), row.get(f"{column}_se")
            detail = (
                f" ± {se:.2g}"
                if se
                else f" = {exact.replace(' over ', '/')}"
                if exact and row[column] != 1 and len(exact) < 24
                else ""
            )
            parts.append(f"The price of {name} is {number(row[column], 7)}{detail}, at {row[f'{extreme}_stable']}.")
        elif column in row.get("undecided", ""):
            parts.append(f"The price of {name} is undecided.")
    return " ".join(parts)


def _partition(row: Row) -> str:
    if "partition_status" not in row or row["partition"] == row.get("optimal"):
        return ""
    return (
        f"The partition {row['partition']} costs {number(row['partition_cost'], 6)} and {_standing(row, 'partition')}"
    )


def _dynamics(row: Row) -> str:
    if "dynamics" not in row:
        return ""
    moves, end = counted(row["dynamics_moves"], "move"), row["dynamics_end"]
    ending = {
        "settled": f"settle at {end} after {moves}" if row["dynamics_moves"] else "stay as they are",
        "cycle": f"cycle: after {moves} they are back at {end}",
        "undecided": f"reach {end} after {moves}, and whether they move on is undecided",
        "unfinished": f"have neither settled nor cycled after {moves}, the limit",
    }[row["dynamics"]]
    return f"Starting from {row['start']}, the players {ending}."


def _fairness(row: Row) -> str:
    if "fairness_ratio" not in row:
        return ""
    bound = "" if row["fairness_bound"] is None else f" (the proved bound is {number(row['fairness_bound'])})"
    rational = {
        "yes": "No one would be better off alone.",
        "no": "Someone would be better off alone.",
        "undecided": "Whether someone would be better off alone is undecided.",
    }[row["rational"]]
    return (
        f"Within a coalition of {row['partition']}, the largest error is up to {number(row['fairness_ratio'])} "
        f"times the smallest{bound}. {rational}"
        + (f" Pairs: {row['pairs']}." if row.get("pairs") else "")
        + (f" Your own measure gives {number(row['fairness_measure'], 6)}." if "fairness_measure" in row else "")
    )


def threshold_text(found: Row) -> str:
    stable = STABLE[found["stability"]]
    return (
        f"With sizes {found['sizes']}, all together is {stable} for {found['grand']}, "
        f"and all alone for {found['local']}."
    )


def payments_text(found: Row) -> list[str]:
    if "payments" not in found:
        return []
    row, shares = found["row"], found["payments"]
    if not row["saving"] > 0:
        return ["No arrangement saves anything over learning alone, so there is nothing to pay for."]
    basis = " on the measured means" if "replicates" in row else ""
    lead = f"The arrangement {row['payments_partition']} saves {number(row['saving'], 6)} in Σ n·error{basis}."
    if row["payments_hold"] == "yes":
        verdict = "Side payments can hold it together: there is a split under which no group does better by itself."
    else:
        verdict = (
            "No side payments can hold it together: under any split, some group does better by itself, by at least "
            f"{number(row['least_core_epsilon'], 6)}. The split that comes closest follows."
        )
    sides = []
    for verb, sign in (("pays", -1), ("receives", 1)):
        amounts = [(share["player"], sign * share["receives"]) for share in shares]
        sides += [
            f"player {player} {verb} {number(amount)}" for player, amount in amounts if amount > 1e-9 * row["saving"]
        ]
    shapley = names([f"{number(share['shapley'])} to player {share['player']}" for share in shares])
    return [
        f"{lead} {verdict}",
        f"In that split {names(sides) or 'nobody pays anything'}. The Shapley shares are {shapley}.",
    ]
