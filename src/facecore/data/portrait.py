"""Drawing a head as a painted relief under one lamp.

x runs right and y down, from about -1 to 1 across the head. Every trait is an (n, 1, 1) array of
numbers from -1 to 1, so that n portraits are drawn at once.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from facecore.data.arguments import Size

Field = NDArray[Any]


class Person(NamedTuple):
    width: Field
    jaw: Field
    skin: Field
    hair: Field
    hairline: Field
    hair_length: Field
    parting: Field
    eye_spacing: Field
    eye_level: Field
    eye_size: Field
    brow: Field
    nose_length: Field
    nose_width: Field
    mouth_width: Field
    lips: Field
    beard: Field
    glasses: Field
    shirt: Field


class Shot(NamedTuple):
    shift_x: Field
    shift_y: Field
    zoom: Field
    roll: Field
    yaw: Field
    pitch: Field
    lamp_x: Field
    lamp_y: Field
    exposure: Field
    smile: Field
    gaze: Field


def render(person: Person, shot: Shot, size: Size) -> Field:
    """(n, height, width) brightness, from 0 to about 1."""
    x, y = _head_coordinates(person, shot, size)
    jaw = 1 + (0.2 + 0.14 * person.jaw) * y.clip(0, 1) ** 2
    radius = (x * jaw) ** 2 + y * y  # squared; 1 on the outline
    dome = np.sqrt((1.08 - radius).clip(0.02, 2))
    # Turning the head moves each point by its depth.
    u, v = x - 0.2 * shot.yaw * dome, y - 0.08 * shot.pitch * dome
    relief, paint = _face(person, shot, u, v)
    face = paint * _light(dome + relief, shot)
    picture = _blend(_backdrop(person, shot, x, y), face, _inside(radius, 0.07))
    picture = _add_hair(picture, person, shot, x, y, u, radius)
    return picture * (1 + 0.08 * shot.exposure)


def _head_coordinates(person: Person, shot: Shot, size: Size) -> tuple[Field, Field]:
    rows, columns = (np.linspace(-1, 1, length, dtype=np.float32) for length in size)
    x, y = columns + 0.06 * shot.shift_x, rows[:, None] + 0.045 * shot.shift_y
    roll, zoom = 0.11 * shot.roll, 1 + 0.045 * shot.zoom
    half_width = 0.72 + 0.06 * person.width
    return (x + roll * y) / (zoom * half_width), (y - 0.7 * roll * x) / (zoom * 0.82)


def _face(person: Person, shot: Shot, u: Field, v: Field) -> tuple[Field, Field]:
    """The relief and the paint of the features."""
    side = np.abs(u)
    eye_u, eye_v = side - (0.41 + 0.04 * person.eye_spacing), v + 0.07 + 0.05 * person.eye_level
    nose_v, nose_width = v - (0.27 + 0.05 * person.nose_length), 0.15 + 0.03 * person.nose_width
    mouth_u = u / (0.33 + 0.06 * person.mouth_width + 0.04 * shot.smile)
    mouth_v = nose_v - 0.28 + (0.02 + 0.05 * shot.smile) * (mouth_u * mouth_u).clip(0, 1.5)
    lips = _ellipse(mouth_u, mouth_v, 1, 0.068 + 0.02 * person.lips)
    relief = (
        0.11 * _bump(u, nose_v + 0.13, 0.1, 0.22)
        + 0.11 * _bump(u, nose_v, nose_width, 0.085)
        - 0.08 * _bump(eye_u + 0.04, eye_v, 0.25, 0.12)
        + (0.04 + 0.02 * shot.smile) * _bump(side - 0.5, v - 0.25, 0.26, 0.2)
        + 0.04 * _bump(u, v - 0.82, 0.28, 0.1)
        + 0.03 * _bump(mouth_u, mouth_v, 1, 0.07)
    )
    hair = _hair_tone(person)
    paint = _skin_tone(person) * (
        1
        - 0.6 * _bump(side - 0.6 * nose_width, nose_v - 0.065, 0.055, 0.025)
        - 0.24 * _inside(lips, 0.6)
        - 0.45 * _bump(mouth_u, mouth_v, 0.9, 0.015)
    )
    beard = _inside(_ellipse(u, nose_v - 0.62, 1, 0.5), 0.4) * (1 - _inside(lips, 0.8))
    paint = _blend(paint, hair, beard * (2 * person.beard - 1).clip(0, 0.8))
    brow = _ellipse(eye_u, eye_v + 0.16 - 0.8 * eye_u * eye_u, 0.23, 0.036 + 0.014 * person.brow)
    paint = _blend(paint, 0.8 * hair, 0.85 * _inside(brow, 1.2))
    return relief, _add_eyes(paint, person, eye_u, eye_v, 0.04 * shot.gaze * np.sign(u))


def _add_eyes(paint: Field, person: Person, u: Field, v: Field, gaze: Field) -> Field:
    width, height = 0.165 + 0.02 * person.eye_size, 0.046 + 0.01 * person.eye_size
    paint = paint * (1 - 0.6 * _inside(_ellipse(u, v + 0.014, 1.1 * width, 1.15 * height), 0.8))
    eyeball = 0.82 - 0.7 * _inside(_ellipse(u - gaze, v + 0.005, 0.075, 0.055), 0.6)
    paint = _blend(paint, eyeball, _inside(_ellipse(u, v, width, 0.85 * height), 0.6))
    rim = _inside(np.abs(_ellipse(u, v - 0.02, 0.32, 0.15) - 1) + 0.88, 0.2)
    bridge = (u < -0.3) * _inside(np.abs(v + 0.01) + 0.985, 0.02)
    return paint * (1 - 0.65 * (person.glasses > 0.6) * np.maximum(rim, bridge)).astype(np.float32)


def _light(depth: Field, shot: Shot) -> Field:
    """Lambert's law, with some ambient light."""
    slope_y = np.gradient(depth, axis=1) * (0.4 * depth.shape[1])
    slope_x = np.gradient(depth, axis=2) * (0.3 * depth.shape[2])
    lamp_x, lamp_y = 0.65 * shot.lamp_x, 0.25 * shot.lamp_y - 0.3
    lengths = (1 + slope_x**2 + slope_y**2) * (1 + lamp_x**2 + lamp_y**2)
    return 0.32 + 0.75 * ((1 - slope_x * lamp_x - slope_y * lamp_y) / np.sqrt(lengths)).clip(0, 1)


def _backdrop(person: Person, shot: Shot, x: Field, y: Field) -> Field:
    """The wall, long hair, the shoulders and the neck."""
    long_hair = _inside(_ellipse(x, y - 0.15, 1.22, 1.15), 0.15) * (person.hair_length > 0.4)
    picture = _blend(0.3 + 0.04 * shot.lamp_x * x, 0.7 * _hair_tone(person), long_hair)
    shoulders = _inside(_ellipse(x, y - 1.65, 1.7, 0.72), 0.08)
    picture = _blend(picture, 0.42 + 0.25 * person.shirt, shoulders)
    neck = _skin_tone(person) * (y - 0.55 + 0.25 * x * x).clip(0.35, 0.75)
    return _blend(picture, neck, _inside(_ellipse(x, y - 0.7, 0.6, 0.62), 0.1))


def _add_hair(
    picture: Field, person: Person, shot: Shot, x: Field, y: Field, u: Field, radius: Field
) -> Field:
    from_parting = u - 0.5 * person.parting
    strands = np.sin(26 * from_parting / (np.abs(y + 1.2) + 0.4) + 3 * np.sin(5 * y + 9 * u))
    hairline = 0.14 * person.hairline - 0.64 + 0.2 * np.abs(from_parting) + 0.45 * (u * u) ** 2
    scalp = _inside(_ellipse(x, y + 0.17, 1.1, 0.98), 0.1)
    cover = scalp * _inside(1 + y - hairline.clip(-1, 0.1) + 0.012 * strands, 0.08)
    sheen = 1.25 - 0.35 * radius + 0.3 * shot.lamp_x * x + 0.1 * strands
    return _blend(picture, _hair_tone(person) * sheen, cover)


def _skin_tone(person: Person) -> Field:
    return 0.69 + 0.18 * person.skin


def _hair_tone(person: Person) -> Field:
    return 0.08 + 0.11 * (1 + person.hair) ** 2


def _ellipse(x: Field, y: Field, width: Field | float, height: Field | float) -> Field:
    """Below 1 inside the ellipse with these half-axes."""
    return (x / width) ** 2 + (y / height) ** 2


def _bump(x: Field, y: Field, width: Field | float, height: Field | float) -> Field:
    # Far tails would be subnormal numbers, which are slow.
    return np.exp(-_ellipse(x, y, width, height).clip(0, 20))


def _inside(level: Field, softness: float) -> Field:
    """1 where `level` is below 1 and 0 above, with a soft edge."""
    return ((1 + softness / 2 - level) / softness).clip(0, 1)


def _blend(under: Field, over: Field, cover: Field) -> Field:
    return under + (over - under) * cover
