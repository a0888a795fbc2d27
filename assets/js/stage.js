// A board with the two players' names, which shows the current turn of a timeline.

import { createBoard } from "./boards/index.js";
import { Timeline } from "./timeline.js";

export class Stage {
  /** It shows the stored match with this `id`, unless it is given a `timeline`. */
  static async load(element, { id, board, timeline = Timeline.load(id) }) {
    const stage = new Stage();
    stage.element = element;
    [stage.timeline, stage.board] = await Promise.all([timeline, createBoard(board, element.querySelector(".board"))]);
    stage.timeline.paceMs = () => stage.board.paceMs;
    return stage;
  }

  flip() {
    this.board.flipped = this.element.classList.toggle("flipped");
  }

  /** Shows the timeline's current turn. */
  showTurn() {
    const { frame, at } = this.timeline;
    this.show(this.timeline.pictureAt(at), { last: frame, before: frame && this.timeline.pictureAt(at - 1) });
  }

  show(picture, marks) {
    this.board.show(picture, marks);
    const mover = this.timeline.moverAt(this.timeline.at);
    for (const plate of this.element.querySelectorAll(".plate")) {
      const seat = Number(plate.dataset.seat);
      plate.classList.toggle("to-move", seat === mover);
      plate.querySelector(".tally").textContent = this.board.tally(picture, seat);
    }
  }
}
