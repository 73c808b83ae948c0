"""What a page must do by itself: ask after slow work, show a lost connection, and ask before it is left."""

from typing import ClassVar

import param
from panel.reactive import ReactiveHTML

LOST = (
    "The connection to nirx is lost, so this page no longer answers. If nirx was stopped, start it again. "
    "Then reload the page, which starts afresh."
)


class Link(ReactiveHTML):
    """The browser asks and Python answers, so a server and a notebook both change the page in the usual way."""

    is_live = param.Boolean(doc="A browser has shown it.")
    is_polling = param.Boolean()
    polls = param.Integer(doc="The browser counts up while `is_polling`.")
    has_work = param.Boolean(doc="Leaving the page would lose something.")

    _template = f"""
    <div id="lost" role="alert" style="display:none;position:fixed;inset:0;z-index:1000;background:#fffa">
      <p style="margin:0;padding:14px 20px;background:#a33a00;color:white;font-size:16px">{LOST}</p>
    </div>"""
    # Older versions of Panel send back only what a script assigns to, so `++` would not do.
    _scripts: ClassVar = {
        "render": """
            self.remove()
            data.is_live = true
            state.timer = setInterval(() => { if (data.is_polling) data.polls += 1 }, 400)
            state.listeners = new AbortController()
            const show = (display) => () => lost.style.display = display
            data.document.on_event("connection_lost", show("block"))
            data.document.on_event("client_reconnected", show("none"))
            addEventListener("beforeunload", (event) => {
              if (!data.has_work || lost.style.display != "none") return
              event.preventDefault()
              // From now on Bokeh tells of no lost connection, even if the user stays. So watch its socket,
              // which shows itself at the next message.
              const send = WebSocket.prototype.send
              WebSocket.prototype.send = function (message) {
                WebSocket.prototype.send = send
                this.addEventListener("close", show("block"))
                this.send(message)
              }
              data.polls += 1
            }, {signal: state.listeners.signal})""",
        "remove": "clearInterval(state.timer); state.listeners?.abort()",
    }
