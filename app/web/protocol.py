"""Uvicorn's httptools protocol, with protocol upgrades declined and the request head bounded."""

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD_BYTES = 256 * 1024


class HttpProtocol(HttpToolsProtocol):
    """httptools skips the body of a request that has an `Upgrade` header, such as `Upgrade: h2c`.

    Such a request is parsed a second time without that header, as RFC 9110 section 7.8 permits.
    """

    _is_reading_head = True
    _head_bytes = 0

    def data_received(self, data: bytes | memoryview) -> None:
        """Parse `data`. Respond with 400 if it is invalid or the request head exceeds MAX_HEAD_BYTES."""
        if self.transport.is_closing():
            return
        self._unset_keepalive_if_required()
        self._head_bytes += len(data) if self._is_reading_head else 0
        try:
            while data:
                data = self._parse_until_upgrade(data)
        except HttpParserError:
            self.send_400_response("Invalid HTTP request received.")
            return
        if self._head_bytes > MAX_HEAD_BYTES:
            self.send_400_response(f"The request line and headers exceed {MAX_HEAD_BYTES:,} bytes.")

    def on_headers_complete(self) -> None:
        """Start the request, unless it is an upgrade request, which will be parsed again."""
        self._is_reading_head, self._head_bytes = False, 0
        if not self.parser.should_upgrade():
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        """End the request's body, unless it is an upgrade request, which will be parsed again."""
        self._is_reading_head = True
        if not self.parser.should_upgrade():
            super().on_message_complete()

    def _parse_until_upgrade(self, data: bytes | memoryview) -> bytes:
        """Parse `data`. After an upgrade request, return its rewritten head and the unparsed bytes."""
        try:
            self.parser.feed_data(data)
        except HttpParserUpgrade as upgrade:
            method, version = self.parser.get_method(), self.parser.get_http_version().encode()
            if method == b"CONNECT":
                raise HttpParserError("CONNECT is not supported.") from None
            headers = b"".join(b"%b: %b\r\n" % header for header in self.headers if header[0] != b"upgrade")
            self.parser = HttpRequestParser(self)
            self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as in the base class
            head = b"%b %b HTTP/%b\r\n%b\r\n" % (method, self.url, version, headers)
            return head + data[upgrade.args[0] :]
        return b""
