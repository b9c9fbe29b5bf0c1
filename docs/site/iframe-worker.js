// Browsers start no worker for a page that is opened as a file, so the search runs in a hidden
// frame instead. Without a script of this name, the theme would fetch one from the network.
if (location.protocol === "file:") {
  window.Worker = class extends EventTarget {
    #ready;

    constructor(url) {
      super();
      const frame = document.createElement("iframe");
      frame.hidden = true;
      frame.srcdoc = `<script src="${url}"></script>`;
      this.#ready = new Promise((resolve) => {
        frame.onload = () => {
          const scope = frame.contentWindow;
          scope.postMessage = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
          resolve(scope);
        };
      });
      document.body.append(frame);
    }

    postMessage(data) {
      this.#ready.then((scope) => scope.dispatchEvent(new MessageEvent("message", { data })));
    }
  };
}
