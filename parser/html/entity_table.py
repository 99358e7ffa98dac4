"""Prints entity_table.inc from the list of HTML5's character references that Python ships."""
from html.entities import html5

WIDTH = 110


def row(name: str) -> str:
    text = "".join(f"\\x{byte:02X}" for byte in html5[name].encode())
    return f'{{"{name}", "{text}"}},'


def main() -> None:
    lines = ["/* Written by entity_table.py. Sorted by name. */", ""]
    for item in map(row, sorted(html5)):
        if len(lines[-1]) + len(item) >= WIDTH:
            lines.append("")
        lines[-1] = f"{lines[-1]} {item}".lstrip()
    print("\n".join(lines))


if __name__ == "__main__":
    main()
