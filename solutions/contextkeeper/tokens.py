"""Estimating tokens without a tokenizer. Too high wastes a little room; too low is a refused request."""

import json
import math
import re
from collections.abc import Callable

from contextlab.images import image_tokens
from contextlab.messages import Block, CountText, Message, block_text, blocks

MESSAGE_TOKENS = 4  # the role and the separators around a message
TOOL_BLOCK_TOKENS = 30  # the id and the markup around a call or a result


def estimate_text(text: str) -> int:
    """Return an estimate of the tokens in text that errs on the high side for the newer tokenizer.

    Tokenizers have long pieces for English words and short ones for everything else, so price each
    character by its kind. First let every four spaces in a row count as one: indentation is cheap.
      0.3 for a space or a letter from a to z
      1   for any other ASCII character: capitals, digits, punctuation, line breaks
      0.6 for each UTF-8 byte of any other character
    Three signs show that the letters nearby are not English words, and cost extra:
      2.5 for each character from "À" to "ž", the accented Latin letters
      1.5 for each word that ends in three letters from a to z and then "a", "o", "as" or "os"
      1.5 for each letter from a to z that stands directly before a capital or a digit, as in an id
    Round the total up. Example: "Hello, world" gives 7, "ação" gives 8, and "" gives 0.
    """
    text = text.replace("    ", " ")
    data = text.encode("utf-8", "replace")
    ascii_bytes = len(data.decode("ascii", "ignore"))
    cheap = len(data) - len(data.translate(None, b" abcdefghijklmnopqrstuvwxyz"))
    tenths = 3 * cheap + 10 * (ascii_bytes - cheap) + 6 * (len(data) - ascii_bytes)
    tenths += 25 * len(re.findall("[À-ž]", text))
    tenths += 15 * len(re.findall(r"[ao](?<=[a-z]{3}.)s?\b", text))
    tenths += 15 * len(re.findall("[A-Z0-9](?<=[a-z].)", text))
    return math.ceil(tenths / 10)


def estimate_message(
    message: Message, count: CountText, count_image: Callable[[Block], int] = image_tokens
) -> int:
    """Return the tokens of one message: MESSAGE_TOKENS plus the cost of every block in it.

    `blocks(message)` lists the blocks, and `blocks(result)` those inside a tool result. By type:
      text         count(block["text"])
      thinking     count(block["thinking"]), or len(block["signature"]) // 4 if that is more,
                   because hidden thinking is billed too
      tool_use     TOOL_BLOCK_TOKENS + count(block["name"]) + count(block_text(block)), the arguments
      tool_result  TOOL_BLOCK_TOKENS + the cost of every block inside it, by these same rules
      image        count_image(block), which goes by pixels and not by the length of the data
      any other    count(json.dumps(block, ensure_ascii=False)): an unknown block is never free
    Do not modify message. Example: with count=len, user("Hello") costs MESSAGE_TOKENS + 5.
    """

    ### BEGIN SOLUTION
    def cost(block: Block) -> int:
        match block["type"]:
            case "text":
                return count(block["text"])
            case "thinking":
                return max(count(block["thinking"]), len(block.get("signature", "")) // 4)
            case "tool_use":
                return TOOL_BLOCK_TOKENS + count(block["name"]) + count(block_text(block))
            case "tool_result":
                return TOOL_BLOCK_TOKENS + sum(map(cost, blocks(block)))
            case "image":
                return count_image(block)
            case _:
                return count(json.dumps(block, ensure_ascii=False))

    return MESSAGE_TOKENS + sum(map(cost, blocks(message)))
    ### END SOLUTION
