"""Settings: one frozen declaration gives the YAML schema, the validation and the ROS parameters."""

from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

from priorplan_core.errors import InputError, shown, unknown_name
from priorplan_core.files import FilePath, read_yaml


class Settings(BaseModel):
    """Base of all settings. Declare each field with its range and a description that gives its unit."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def _as_meant(cls, value: Any, info: ValidationInfo) -> Any:
        field = cls.model_fields[info.field_name or ""]
        if isinstance(value, bool) and field.annotation in (int, float, int | None, float | None):
            raise ValueError(f"expected a number, got {value}")
        # A section changes only the settings that it names; the rest stay as in this field's default.
        if isinstance(field.default, Settings) and isinstance(value, dict):
            return field.default.model_dump(exclude_unset=True) | value
        if isinstance(field.default, Settings) and value is None and isinstance(field.annotation, type):
            return field.default
        return value

    @classmethod
    def load(cls, path: FilePath | None = None, **overrides: Any) -> Self:
        """Read a YAML file, if one is given, then apply the overrides that are not None."""
        values = None if path is None else read_yaml(path)
        given = {name: value for name, value in overrides.items() if value is not None}
        if values is None:
            return cls.parse(given, "" if given else path or "")
        return cls.parse(values, path or "").replace(**given)

    @classmethod
    def parse(cls, values: Any, source: FilePath = "") -> Self:
        """Validate plain data that came from `source`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise input_error(error, cls, source) from None

    def replace(self, **changes: Any) -> Self:
        """Return a validated copy with some fields changed."""
        return self.parse(self.model_dump(exclude_unset=True) | changes) if changes else self


def input_error(
    error: ValidationError, model: type[BaseModel], source: FilePath, noun: str = "setting"
) -> InputError:
    """Turn the most telling of pydantic's findings into our error."""
    # A misspelt name also shows up as a missing one; the misspelling is the cause.
    finding = min(error.errors(include_url=False), key=lambda found: found["type"] != "extra_forbidden")
    location = finding["loc"]
    if finding["type"] == "extra_forbidden":
        *location, name = location  # type: ignore[assignment]
        problem = unknown_name(noun, name, _model_at(model, location).model_fields)
    elif finding["type"] == "missing":
        problem = "is missing"
    elif finding["type"] == "value_error":
        problem = str(finding["ctx"]["error"])
    elif finding["type"] == "too_long" and finding["ctx"]["field_type"] == "List":
        problem = f"has more than the limit of {finding['ctx']['max_length']:,} entries"
    elif finding["type"] == "model_type" and finding["input"] is None and not location:
        problem = "is empty"
    elif finding["type"] == "model_type":
        problem = f"expected `name: value` lines, got {shown(finding['input'])}"
    else:
        problem = f"{finding['msg'][0].lower()}{finding['msg'][1:]}, got {shown(finding['input'])}"
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return InputError(problem, source, place.lstrip("."))


def _model_at(model: type[BaseModel], location: tuple[int | str, ...]) -> type[BaseModel]:
    for part in location:
        if part in model.model_fields:
            model = model_in(model.model_fields[str(part)].annotation) or model
    return model


def model_in(annotation: Any) -> type[BaseModel] | None:
    """Return the nested settings class in a field's type, if it has one."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(model_in, get_args(annotation))), None)
