// The controls of the cursor. The browser keeps the clock and asks the server for one frame at a
// time, so a click takes effect at once, only once, and no late frame can undo it.

const SECONDS_A_RUN = 30; // At a speed of 1.
const MILLISECONDS_A_FRAME = 100; // At least.
const MILLISECONDS_A_NOTE = 1000; // Browsers limit how often the address may change.

class Player {
  waiting = []; // Moves not yet asked for.
  asked = null; // The request that the server is answering.
  noted = 0;

  constructor(root, data) {
    this.root = root;
    [this.button, this.speed, this.slider, this.label] = [".play", "select", "input", ".time"].map(
      (selector) => root.querySelector(selector),
    );
    this.data = data;
    this.speed.value = data.speed;
    this.setPlaying(data.playing);
    this.button.onclick = () => this.playOrPause();
    this.speed.onchange = () => this.move({});
    this.slider.oninput = () => this.go({ time: this.slider.valueAsNumber });
    this.slider.addEventListener("pointerdown", () => this.playing && this.go({}));
    for (const button of root.querySelectorAll("[data-step]")) {
      const { step, direction } = button.dataset;
      button.hidden = !data.steps;
      button.onclick = () => this.go({ step, direction: Number(direction) });
    }
  }

  setPlaying(playing) {
    [this.playing, this.clock, this.ticked] = [playing, this.data.time, performance.now()];
    this.button.textContent = playing ? "Pause" : "Play";
  }

  playOrPause() {
    this.setPlaying(!this.playing);
    this.move(this.playing ? { rewind: true } : {});
  }

  go(move) {
    this.setPlaying(false);
    if ("time" in move) this.waiting = [];
    this.move(move);
  }

  move(move) {
    this.waiting.push(move);
    this.askNext();
  }

  askNext() {
    if (!this.asked && this.waiting.length) {
      const id = String(Math.random());
      this.asked = { ...this.waiting.shift(), id, playing: this.playing, speed: +this.speed.value };
      this.send("request", this.asked);
    }
    this.root.ariaBusy = Boolean(this.asked);
  }

  tick() {
    if (!this.playing || this.asked || !this.root.isConnected) return;
    // A tab in the background gets no ticks, and goes on from where it was.
    const seconds = Math.min((performance.now() - this.ticked) / 1000, 1);
    this.ticked = performance.now();
    this.clock += (seconds * this.speed.value * this.data.duration) / SECONDS_A_RUN;
    if (this.clock >= this.data.duration) this.go({ time: this.data.duration });
    else this.move({ time: this.clock, tick: true });
  }

  show(data, send) {
    [this.data, this.send] = [data, send];
    this.label.textContent = this.slider.ariaValueText = data.label;
    if (this.asked?.id === data.answered) {
      if (!this.asked.tick) this.clock = data.time;
      this.asked = null;
      this.noteInAddress();
    }
    this.askNext();
    if (this.asked) return;
    Object.assign(this.slider, { max: data.last, step: data.stop });
    this.slider.value = data.time < data.duration ? data.time : data.last;
    clearTimeout(this.timer);
    const rest = this.ticked + MILLISECONDS_A_FRAME - performance.now();
    this.timer = setTimeout(() => requestAnimationFrame(() => this.tick()), rest);
  }

  noteInAddress() {
    const moving = this.playing || this.waiting.length;
    if (moving && performance.now() < this.noted + MILLISECONDS_A_NOTE) return;
    this.noted = performance.now();
    const address = new URL(location);
    for (const [key, value] of Object.entries(this.data.address)) {
      if (value === null) address.searchParams.delete(key);
      else address.searchParams.set(key, value);
    }
    history.replaceState(null, "", address);
  }
}

export default function ({ data, parentElement, setStateValue }) {
  const root = parentElement.querySelector(".player");
  root.player ??= new Player(root, data);
  root.player.show(data, setStateValue);
}
