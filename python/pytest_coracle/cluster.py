"""The library's Cluster, for Python."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta, timezone
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Union

from .process import Process

if TYPE_CHECKING:
    from kubernetes.client import ApiClient

Duration = Union[str, timedelta]
Object = dict[str, Any]


def _duration(value: Duration) -> str | int:
    if isinstance(value, timedelta):
        return round(value / timedelta(milliseconds=1))
    if isinstance(value, str):
        return value
    # A number would be seconds to Python, and milliseconds to the library.
    raise TypeError(f'a duration is text such as "90s" or "24h", or a timedelta, and not {value!r}')


class Clock:
    """The time that the API server, controllers and nodes go by. It runs with real time."""

    def __init__(self, process: Process) -> None:
        self._call = process.call

    def now(self) -> datetime:
        return datetime.fromtimestamp(self._call("now") / 1000, timezone.utc)

    def advance(self, duration: Duration) -> None:
        """Sends the clock ahead. Everything that falls due on the way happens in order, before this returns."""
        self._call("advance", _duration(duration))


class Faults:
    """Failures to stage."""

    def __init__(self, process: Process) -> None:
        self._call = process.call

    def add(self, type: str, **fields: Any) -> Object:
        """As in `add("error", code=409, verb="update", for_="5s")`. The fault that it returns has an `id`."""
        spec = {"for" if name == "for_" else name: value for name, value in fields.items() if value is not None}
        durations = {name: _duration(spec[name]) for name in ("after", "for", "delay") if name in spec}
        return self._call("addFault", {"type": type, **spec, **durations})

    def remove(self, id: str) -> None:
        self._call("removeFault", id)

    def clear(self) -> None:
        self._call("clearFaults")

    def list(self) -> Sequence[Object]:
        """With those that have ended, and the `hits` of each."""
        return self._call("listFaults")


class Cluster:
    """A running cluster."""

    def __init__(self, process: Process, config: Path | None, options: Mapping[str, Any]) -> None:
        __tracebackhide__ = True
        self._call = process.call
        started = self._call("start", config, {name: value for name, value in options.items() if value is not None})
        self.url: str = started["url"]
        self.kubeconfig: str = started["kubeconfig"]
        self.kubeconfig_path = Path(started["kubeconfigPath"])
        self.clock = Clock(process)
        self.faults = Faults(process)

    def __repr__(self) -> str:
        return f"<Cluster at {self.url}>"

    @cached_property
    def api_client(self) -> ApiClient:
        """The Kubernetes client, as the administrator."""
        return _api_client(self.kubeconfig)

    def api_client_for(self, user: str, groups: Sequence[str] = ()) -> ApiClient:
        """The same as any user, who may do only what RBAC allows."""
        return _api_client(self.kubeconfig_for(user, groups))

    def kubeconfig_for(self, user: str, groups: Sequence[str] = (), namespace: str | None = None) -> str:
        """The text of a kubeconfig for any user."""
        where = {} if namespace is None else {"namespace": namespace}
        return self._call("kubeconfigFor", {"user": user, "groups": groups, **where})

    def settled(self) -> None:
        """Returns when the built-in controllers, scheduler and nodes have nothing left to do until time passes."""
        self._call("settled")

    def wait_for(
        self,
        api_version: str,
        kind: str,
        name: str,
        expectation: str | Callable[[Object], Any],
        *,
        namespace: str = "default",
        timeout: Duration = "10s",
    ) -> Object | None:
        """Returns the object once it has that condition True or passes that test, or None once it is "deleted".

        A test that raises has not been passed. A timeout says what was seen instead.
        """
        __tracebackhide__ = True

        def judge(found: Object) -> Object:
            try:
                return {"isMet": bool(expectation(found))}
            except Exception as error:
                return {"error": repr(error)}

        target = {"apiVersion": api_version, "kind": kind, "name": name, "namespace": namespace}
        if not isinstance(expectation, str) and not callable(expectation):
            raise TypeError('wait_for needs the type of a condition, "deleted" or a function')
        wanted = {"test": getattr(expectation, "__name__", "its test")} if callable(expectation) else expectation
        return self._call("waitFor", target, wanted, _duration(timeout), answer=judge)

    def simulate(self, rules: Sequence[Mapping[str, Any]]) -> None:
        """Replaces the rules of the `simulate` option, for running pods too."""
        self._call("simulate", rules)

    def explain(self) -> str:
        """A screenful on what is wrong, was refused and last happened, or "" if there is nothing to say."""
        return self._call("explain")

    def history(self, **query: Any) -> list[Object]:
        """Who changed what and why, and what was refused, since the last restore."""
        unknown = query.keys() - {"object", "namespace", "user", "since", "after", "before", "limit"}
        if unknown:
            raise TypeError(f"history() has no argument {min(unknown)}")
        return self._call("history", {name: value for name, value in query.items() if value is not None})

    def permissions_used(self, user: str) -> Object:
        """The smallest roles for what a user has done in the whole session."""
        return self._call("permissionsUsed", user)

    @contextmanager
    def restoring(self) -> Iterator[Cluster]:
        """After the block, puts back the objects, the clock and the rules, and clears the faults and the history."""
        checkpoint = self._call("checkpoint")
        try:
            yield self
        finally:
            self._call("restore", checkpoint)


def _api_client(kubeconfig: str) -> ApiClient:
    # These take long to import, and pytest loads this plugin for every suite.
    import yaml
    from kubernetes import config

    return config.new_client_from_config_dict(yaml.safe_load(kubeconfig), persist_config=False)
