"""Small .xlsx files, laid out as Excel saves them: shared texts, numbers as numbers, and times as days."""

from datetime import datetime, timedelta
from xml.sax.saxutils import escape

from support.classes import zipped

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
LINK = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
LINKS = (
    '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'
)
STYLES = (
    f'<styleSheet {MAIN}><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>'  # 22: a time
)


def xlsx(*sheets, hidden=()):
    """Each sheet is a list of rows. `hidden` holds sheets' numbers, from 1."""
    texts, parts, tabs, links = [], {}, "", ""

    def cell(value, place):
        if isinstance(value, str):
            texts.append(f"<si><t>{escape(value)}</t></si>")
            return f'<c r="{place}" t="s"><v>{len(texts) - 1}</v></c>'
        if isinstance(value, datetime):
            return f'<c r="{place}" s="1"><v>{(value - datetime(1899, 12, 30)) / timedelta(days=1)}</v></c>'
        return "" if value is None else f'<c r="{place}"><v>{value}</v></c>'

    for number, rows in enumerate(sheets, 1):
        body = ""
        for line, row in enumerate(rows, 1):
            cells = (cell(value, f"{chr(ord('A') + column)}{line}") for column, value in enumerate(row))
            body += f'<row r="{line}">{"".join(cells)}</row>'
        path, state = f"worksheets/sheet{number}.xml", "hidden" if number in hidden else "visible"
        parts[f"xl/{path}"] = f"<worksheet {MAIN}><sheetData>{body}</sheetData></worksheet>"
        tabs += f'<sheet name="Tab {number}" sheetId="{number}" state="{state}" r:id="r{number}"/>'
        links += f'<Relationship Id="r{number}" Type="{LINK}/worksheet" Target="{path}"/>'
    book = f'<Relationship Id="r1" Type="{LINK}/officeDocument" Target="xl/workbook.xml"/>'
    parts["_rels/.rels"] = LINKS.format(book)
    parts["xl/workbook.xml"] = f'<workbook {MAIN} xmlns:r="{LINK}"><sheets>{tabs}</sheets></workbook>'
    parts["xl/_rels/workbook.xml.rels"] = LINKS.format(links)
    parts["xl/sharedStrings.xml"] = f"<sst {MAIN}>{''.join(texts)}</sst>"
    return zipped(parts | {"xl/styles.xml": STYLES})
