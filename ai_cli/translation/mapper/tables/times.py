"""SQL for a column of times: the tests of a time window, and the periods that rows are grouped by."""

from datetime import date, datetime, timedelta

from ai_cli.translation.mapper.meaning.environment import Environment
from ai_cli.translation.mapper.tables.columns import Column, UnreadError
from ai_cli.translation.mapper.tables.values import Moment, day_after

RELATIONS = ("during", "since", "after", "before", "until", "window", "around", "recent", "old", "weekdays")
_SPANS = {"DAY": 86400, "HOUR": 3600, "MINUTE": 60, "SECOND": 1}
_AROUND = timedelta(minutes=5)
_UP_TO = {True: "before", False: "up to and including"}
_MOST_YEARS = 4  # to choose from
_PERIOD_DAYS = {"day": (1,), "month": (28, 29, 30, 31), "quarter": (90, 91, 92), "year": (365, 366)}
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_PERIODS = {
    "second": "strftime({}, '%Y-%m-%d %H:%M:%S')",
    "minute": "strftime({}, '%Y-%m-%d %H:%M')",
    "hour": "strftime({}, '%Y-%m-%d %H:00')",
    "day": "{}::DATE",
    "week": "date_trunc('week', {})::DATE",
    "month": "strftime({}, '%Y-%m')",
    "quarter": "concat(year({0}), '-Q', quarter({0}))",
    "year": "year({})",
    "weekday": "strftime({}, '%u %a')",
    "hour_of_day": "hour({})",
}


def period_of(column: Column, unit: str) -> Column:
    has_clock = column.type.kind != "date"
    if column.type.kind == "clock" and unit in ("hour", "hour_of_day"):
        return Column("hour", f"hour({column.sql})", column.table, "clock")
    if not column.is_time or (unit in ("second", "minute", "hour", "hour_of_day") and not has_clock):
        raise UnreadError
    if unit == "day" and not has_clock:
        return column
    return Column(unit.removesuffix("_of_day"), _PERIODS[unit].format(column.sql), column.table, "clock")


def bucket_of(column: Column, seconds: int) -> Column:
    """For "per 5 minutes". A single unit is a period of its own."""
    count, unit = _interval(seconds)
    if column.type.kind != "timestamp" or count < 2 or unit == "DAY":
        raise UnreadError
    return Column("period", f"time_bucket(INTERVAL {count} {unit}, {column.sql})", column.table, "clock")


def period_named(relation: str, first: Moment, last: Moment | None = None) -> str:
    """ "month" for "in March", "clock" for any time of day, and nothing for another stretch of days."""
    if not first.first or first.clock or relation != "during":
        return "clock" * (not first.first)
    days = (date.fromisoformat(first.after) - date.fromisoformat(first.first)).days
    return next((name for name, lengths in _PERIOD_DAYS.items() if days in lengths), "")


def days_of(relation: str, first: Moment, last: Moment | None = None) -> tuple[str, str]:
    """Where a window starts, and a moment by which it has ended. Empty for a side that is open."""
    start, end = (
        f"{first.first} {first.clock}".strip() * bool(first.first),
        (last or first).after or first.after,
    )
    return start * (relation not in ("before", "until")), end * (relation not in ("since", "after"))


def _interval(seconds: int) -> tuple[int, str]:
    return next((seconds // length, unit) for unit, length in _SPANS.items() if seconds % length == 0)


def recent(column: Column, seconds: int, is_older: bool) -> tuple[str, str]:
    """The test, and the same in words."""
    count, unit = _interval(seconds)
    now = "today()" if column.type.kind == "date" else "now()"
    span = f"{count} {unit.lower()}s" if count != 1 else unit.lower()
    test = f"{column.sql} {'<' if is_older else '>='} {now} - INTERVAL {count} {unit}"
    return test, f"{column.heading} is {'before' if is_older else 'in'} the last {span}"


def on_weekdays(column: Column, numbers: str) -> tuple[str, str]:
    """The test, and the same in words. Monday is 1."""
    names = " or ".join(_WEEKDAYS[int(number) - 1] for number in numbers)
    return f"isodow({column.sql}) IN ({', '.join(numbers)})", f"{column.heading} is on a {names}"


def settled(ends: list[Moment], column: Column, env: Environment) -> list[Moment]:
    """The one or two ends of a window, with what they leave open taken from the file."""
    *earlier, last = (_in_order(moment, column, env) for moment in ends)
    last = _in_year(last, column, env)
    if not earlier or earlier[0].has_year or not (earlier[0].first and last.first):
        return [*(_in_year(first, column, env) for first in earlier), last]
    first = moved(earlier[0], last.first[:4])
    return [first if first.first < last.after else moved(first, str(int(last.first[:4]) - 1)), last]


def _in_order(moment: Moment, column: Column, env: Environment) -> Moment:
    """01/02/2026 is read as the file writes its own dates."""
    if not moment.swapped:
        return moment
    order = column.table.conventions.order or env.either("Is the month or the day first?", "mdy", "dmy")
    day = moment.swapped if order == "dmy" else moment.first
    return moment._replace(first=day, after=day_after(day))


def window(column: Column, relation: str, first: Moment, last: Moment | None = None) -> tuple[str, str]:
    """The test, and the same in words. A last day is included, but "to 15:00" stops at 15:00."""
    last = last or first
    is_open = relation in ("window", "until") and _is_boundary(last.clock)
    is_open &= relation == "until" or first != last
    if column.is_number:
        return _by_year(column, relation, first, last)
    if (first.clock or last.clock) and column.type.kind == "date":
        raise UnreadError
    if not (first.first or last.first):
        return _by_clock(column, relation, first.clock, last.clock, is_open)
    if not column.is_time or not first.first:
        raise UnreadError
    if not last.first:  # "March 4 23:50 to 00:10" ends on the next day
        day = first.after if last.clock < first.clock else first.first
        last = Moment(day, day_after(day), last.clock)
    start, stop = f"{first.first} {first.clock}".strip(), _end_of(last)
    end = f"{last.first} {last.clock}" if last.clock else _day_before(last.after)
    stop, through = (end, "until") if is_open else (stop, "through")
    if stop < start or (stop == start and relation == "window"):
        raise UnreadError
    name, heading = column.sql, column.heading
    if relation in ("since", "before"):
        return f"{name} {'>=' if relation == 'since' else '<'} '{start}'", f"{heading} is {relation} {start}"
    if relation == "after":
        test = f"{name} > '{end}'" if last.clock or column.type.kind == "date" else f"{name} >= '{stop}'"
        return test, f"{heading} is after {end}"
    if relation == "until":
        return f"{name} < '{stop}'", f"{heading} is {_UP_TO[is_open]} {end}"
    if last.clock or first.clock:
        return f"{name} >= '{start}' AND {name} < '{stop}'", f"{heading} is from {start} {through} {end}"
    day = name if column.type.kind == "date" else f"{name}::DATE"
    if start == end:
        return f"{day} = '{start}'", f"{heading} is on {start}"
    return f"{day} BETWEEN '{start}' AND '{end}'", f"{heading} is from {start} through {end}"


def _is_boundary(clock: str) -> bool:
    """Whether a window stops at this time. One that ends in :59, or has seconds, is its last moment."""
    return bool(clock) and clock[3:5] != "59" and clock[5:] in ("", ":00")


def from_hour(hour: int, last: Moment) -> list[Moment]:
    """For "between 2 and 3pm", which starts at the latest 2 o'clock before its end."""
    hours = [it for it in (hour, hour + 12) if f"{it:02}:00" < last.clock]
    if last.first or not hours:
        raise UnreadError
    return [Moment(clock=f"{hours[-1]:02}:00"), last]


def around(moment: Moment) -> list[Moment]:
    if not moment.clock:
        raise UnreadError
    return [_shifted(moment, -_AROUND), _shifted(moment, _AROUND)]


def _shifted(moment: Moment, by: timedelta) -> Moment:
    later = datetime.fromisoformat(f"{moment.first or '2000-01-01'} {moment.clock}") + by
    day, clock = later.date().isoformat(), f"{later:%H:%M}"
    return Moment(day, day_after(day), clock) if moment.first else Moment(clock=clock)


def _by_year(column: Column, relation: str, first: Moment, last: Moment) -> tuple[str, str]:
    """For a column that holds years as numbers."""
    if not all(day.endswith("-01-01") for each in (first, last) for day in (each.first, each.after)):
        raise UnreadError
    start, end = first.first[:4], last.first[:4]
    if relation == "window":
        return f"{column.sql} BETWEEN {start} AND {end}", f"{column.heading} is from {start} through {end}"
    sign = {"during": "=", "since": ">=", "after": ">", "before": "<", "until": "<="}[relation]
    word = {"during": "", "until": "up to and including "}.get(relation, f"{relation} ")
    return f"{column.sql} {sign} {start}", f"{column.heading} is {word}{start}"


def _by_clock(column: Column, relation: str, first: str, last: str, is_open: bool) -> tuple[str, str]:
    clock, heading = f"{column.sql}::TIME", column.heading
    start, stop = f"{clock} >= '{first}'", f"{clock} <= '{(last + ':59')[:8]}.999999'"
    if relation in ("since", "after", "before"):
        sign = {"since": ">=", "after": ">", "before": "<"}[relation]
        return f"{clock} {sign} '{first}'", f"{heading} is {relation} {first}, on any day"
    if is_open and last[:5] != "00:00":
        stop = f"{clock} < '{last}'"
    elif is_open:  # midnight, at the end of the day
        if relation == "until":
            raise UnreadError  # on any day, that would be every row
        return start, f"{heading} is from {first} until midnight, on any day"
    elif (after := _end_of(Moment("2000-01-01", clock=last))) < "2000-01-02":
        stop = f"{clock} < '{after[11:]}'"
    if relation == "until":
        return stop, f"{heading} is {_UP_TO[is_open]} {last}, on any day"
    test = f"{start} AND {stop}" if first <= last else f"({start} OR {stop})"
    return test, f"{heading} is from {first} {'until' if is_open else 'through'} {last}, on any day"


def _day_before(day: str) -> str:
    return (date.fromisoformat(day) - timedelta(1)).isoformat()


def _end_of(moment: Moment) -> str:
    """The first moment after it."""
    if not moment.clock:
        return moment.after
    has_seconds = len(moment.clock) > 5
    later = datetime.fromisoformat(f"{moment.first} {moment.clock}") + timedelta(
        seconds=1 if has_seconds else 60
    )
    return later.isoformat(" ", "seconds" if has_seconds else "minutes")


def _in_year(moment: Moment, column: Column, env: Environment) -> Moment:
    """A date without a year is in the year in which the file has it. The user picks among several."""
    if moment.has_year or not column.is_time or not (known := column.moments):
        return moment
    table, first, last = column.table, min(known)[:10], max(known)[:10]
    if not (table.is_whole or table.last_rows):
        last = max(last, env.today or date.today().isoformat())
    dated = [moved(moment, str(year)) for year in range(int(last[:4]), int(first[:4]) - 1, -1)]
    within = [it for it in dated if it.first <= last and first < it.after][:_MOST_YEARS]
    if within[1:]:
        return env.either("In which year?", *within)
    return next(iter(within or dated * (len(dated) == 1)), moment)


def moved(moment: Moment, year: str) -> Moment:
    shift = int(year) - int(moment.first[:4])
    first, after = (f"{int(day[:4]) + shift}{day[4:]}" for day in (moment.first, moment.after))
    return moment._replace(first=first, after=after) if "-02-29" not in first + after else moment
