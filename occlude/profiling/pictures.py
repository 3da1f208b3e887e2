"""Pictures as a profile stores them."""

import base64
import io

from PIL import Image


def as_jpeg(image: Image.Image) -> str:
    """In base64."""
    jpeg = io.BytesIO()
    image.save(jpeg, "JPEG", quality=80)
    return base64.b64encode(jpeg.getvalue()).decode()
