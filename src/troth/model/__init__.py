"""Values and pure rules. Nothing here does I/O."""

TYPE_CHECKING = False  # a silent hook does not import `typing`
if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:
    from operator import itemgetter

    class _Fields(type):
        def __new__(cls, name: str, bases: tuple, members: dict) -> type:
            made = super().__new__(cls, name, bases, members | {"__slots__": ()})
            fields = made._fields = made.__match_args__ = tuple(made.__annotations__)
            made._field_defaults = {field: members[field] for field in fields if field in members}
            for place, field in enumerate(fields):
                setattr(made, field, property(itemgetter(place)))
            return made

    class NamedTuple(tuple, metaclass=_Fields):
        """As `typing.NamedTuple`, for the modules that hooks import.

        That one compiles code for each class, which came to a tenth of a hook's time.
        """

        def __new__(cls, *values: object, **named: object) -> tuple:
            if named or len(values) != len(cls._fields):
                rest, known = cls._fields[len(values) :], cls._field_defaults | named
                if not named.keys() <= {*rest} <= known.keys() or not rest:
                    raise TypeError(f"{cls.__name__} takes {', '.join(cls._fields)}.")
                values += tuple(map(known.get, rest))
            return tuple.__new__(cls, values)

        @classmethod
        def _make(cls, values: object) -> tuple:
            made = tuple.__new__(cls, values)
            return made if len(made) == len(cls._fields) else cls(*made)

        def _asdict(self) -> dict:
            return dict(zip(self._fields, self, strict=True))

        def _replace(self, **changes: object) -> tuple:
            return type(self)(*(self._asdict() | changes).values())

        def __getnewargs__(self) -> tuple:
            return tuple(self)

        def __repr__(self) -> str:
            fields = (f"{name}={value!r}" for name, value in self._asdict().items())
            return f"{type(self).__name__}({', '.join(fields)})"
