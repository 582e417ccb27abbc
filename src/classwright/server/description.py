"""The OpenAPI description, made from the model's own columns and classes."""

from typing import Any

from classwright import __version__
from classwright.model.model import Model
from classwright.table.schema import Column
from classwright.workflow.classifier import Classifier

MAX_BYTES = 8 * 2**20
MAX_ROWS = 10_000
SHOWN_LEVELS = 20
JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array"}


def describe(classifier: Classifier, secured: bool) -> dict[str, Any]:
    model = classifier.model
    refusal = _object({"detail": {"type": "string"}})
    refusals = {
        "401" if secured else "403": "No valid bearer token" if secured else "The Host is not loopback",
        "413": f"More than {MAX_BYTES:,} bytes or {MAX_ROWS:,} rows",
        "422": "The body cannot be used; the detail names the field",
    }
    rows = {"type": "array", "maxItems": MAX_ROWS, "items": {"$ref": "#/components/schemas/Row"}}
    predictions = {"type": "array", "items": {"$ref": "#/components/schemas/Prediction"}}
    predict = {
        "operationId": "predict",
        "summary": "Classify rows",
        "security": [{"token": []}] if secured else [],
        "requestBody": {"required": True, **_body("The rows", _object({"rows": rows}))},
        "responses": {"200": _body("One prediction a row, in order", _object({"predictions": predictions}))}
        | {status: _body(cause, refusal) for status, cause in refusals.items()},
    }
    health = {"operationId": "health", "responses": {"200": {"description": "The model is loaded"}}}
    return {
        "openapi": "3.1.0",
        "info": {"title": f"Classifier of {model.schema.target.name}", "version": __version__},
        "paths": {"/predict": {"post": predict}, "/health": {"get": health}},
        "components": {
            "schemas": {"Row": _row(model), "Prediction": _prediction(classifier)},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _row(model: Model) -> dict[str, Any]:
    row = _object({column.name: _cell(column) for column in model.used_columns})
    row["properties"] |= {
        name: {"description": "Optional; handed back as it is"} for name in model.schema.ids
    }
    return row


def _cell(column: Column) -> dict[str, Any]:
    if column.kind == "number":
        return {"type": ["number", "string", "null"], "description": "A number; null is missing"}
    if column.kind == "date":
        return {"type": ["string", "null"], "description": "A date, such as 2024-03-31; null is missing"}
    return {
        "type": ["string", "number", "boolean", "null"],
        "description": "A category; null is missing, and a new one gets a warning",
        "examples": column.levels[:SHOWN_LEVELS],
    }


def _prediction(classifier: Classifier) -> dict[str, Any]:
    """Read off a real prediction, so that it lists just the fields that this model's rule gives."""
    example = classifier.predict_one(dict.fromkeys(classifier.columns))
    fields: dict[str, Any] = {name: {"type": JSON_TYPES[type(value)]} for name, value in example.items()}
    fields["prediction"]["enum"] = classifier.classes
    if "plausible" in fields:
        fields["plausible"]["items"] = fields["prediction"]
    return _object(fields)


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _body(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
