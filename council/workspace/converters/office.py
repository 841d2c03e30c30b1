"""Word, Excel, PowerPoint and OpenDocument files, as Markdown."""

import io
import re
from zipfile import ZipFile

import anydoc

from council.domain import limits
from council.workspace.converters.child import SEND_PART, Refused, serve, text_result


def convert(data: bytes) -> dict[str, object]:
    parts = ZipFile(io.BytesIO(data)).infolist() if data.startswith(b"PK") else []
    if sum(part.file_size for part in parts) > limits.UNPACKED:
        raise Refused(f"too large once unpacked (the limit is {limits.size_text(limits.UNPACKED)})", SEND_PART)
    try:
        text = anydoc.to_markdown_bytes(data, ocr="reject")  # any other `ocr` would upload the file
    except anydoc.ResourceLimitError as error:
        raise Refused(f"over the limit of the converter ({str(error).rpartition(': ')[2]})", SEND_PART) from None
    except anydoc.EncryptedError:
        raise Refused("password-protected", "Save a copy without the password.") from None
    return text_result(re.sub(r"\\([\\`_*<>\[\]#~&!$])", r"\1", text))  # an escape would hide a secret


if __name__ == "__main__":
    serve(convert, if_damaged=("damaged, or no Office document", "Save it again, or export it as PDF."))
