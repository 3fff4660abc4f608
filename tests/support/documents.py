"""Makes small PDF, DOCX and Excel files."""

from datetime import date
from html import escape
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

_NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
PICTURE = (
    '<w:p><w:r><w:pict><v:shape xmlns:v="urn:schemas-microsoft-com:vml">'
    f'<v:imagedata xmlns:r="{_RELATIONS}" r:id="picture"/></v:shape></w:pict></w:r></w:p>'
)


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def heading(text, level):
    return f'<w:p><w:pPr><w:pStyle w:val="Heading{level}"/></w:pPr>{run(text)}</w:p>'


def table(*rows):
    cells = ("".join(f"<w:tc><w:p>{run(cell)}</w:p></w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{each}</w:tr>" for each in cells) + "</w:tbl>"


def make_docx(*blocks, picture=b"", **parts):
    """Make a document of paragraphs, or of XML. `parts` holds the XML inside other parts."""
    body = "".join(b if b.startswith("<w:") else f"<w:p>{run(b)}</w:p>" for b in blocks)
    parts["document"] = f"<w:body>{body}</w:body>"
    file = BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as package:
        for name, xml in parts.items():
            package.writestr(f"word/{name}.xml", f"<w:{name} {_NAMESPACE}>{xml}</w:{name}>")
        package.writestr("word/media/1.png", picture)
        package.writestr(
            "word/_rels/document.xml.rels",
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            f'<Relationship Id="picture" Type="{_RELATIONS}/image" Target="media/1.png"/>'
            "</Relationships>",
        )
    return file.getvalue()


def make_workbook(sheets, is_old=False, hidden=()):
    """Make an xlsx or xls file of rows. A cell is a value, or a value and its number format."""
    import openpyxl
    import xlwt

    usual = {float: "0.0%", int: "#,##0", date: "d mmm yyyy"}
    book, file = xlwt.Workbook() if is_old else openpyxl.Workbook(), BytesIO()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name) if is_old else book.create_sheet(name)
        if name in hidden:
            sheet.visibility, sheet.sheet_state = 1, "hidden"
        for r, c, cell in ((r, *each) for r, row in enumerate(rows) for each in enumerate(row)):
            value, code = (
                cell if isinstance(cell, tuple) else (cell, usual.get(type(cell), "General"))
            )
            if is_old:
                sheet.write(r, c, value, xlwt.easyxf(num_format_str=code))
            else:
                sheet.cell(r + 1, c + 1, value).number_format = code
    book.save(file)
    return file.getvalue()


def draw(text, y, x=72, size=10, before=""):
    """Return the PDF operators that draw a line of Latin text."""
    return f"q BT {before} /F {size} Tf {x} {y} Td ({text}) Tj ET Q\n"


def make_pdf(*pages, trailer=""):
    """Make a PDF from each page's operators. Its metadata holds a file's name."""
    font = "<< /Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Courier >> >> >>"
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        "<< /Title (leaked-by-ruiz.docx) /Author (ruiz-laptop) >>",
    ]
    for n, page in enumerate(pages):
        objects.append(
            f"<< /Type /Page /Parent 2 0 R /Resources {font} /Contents {5 + 2 * n} 0 R >>"
        )
        objects.append(f"<< /Length {len(page)} >>\nstream\n{page}\nendstream")
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R /Info 3 0 R {trailer} >>\n%%EOF".encode()
