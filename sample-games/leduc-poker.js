// Leduc poker, a small game of hidden cards. The state holds every card, and `view` shows a seat only what it may see.
// A move is "fold", "call" or "raise", and a chance outcome is a card.

const DECK = ["J♠", "J♥", "Q♠", "Q♥", "K♠", "K♥"];
const RAISE_BY_ROUND = [2, 4];

export const info = {
  name: "leduc-poker",
  title: "Leduc poker",
  rules: [
    "The deck has two jacks, two queens and two kings. Each player stakes 1 chip and gets one card. After a round of betting, one shared card is turned up, and a second round follows.",
    "A raise is 2 chips in the first round and 4 in the second, and a round has at most two. With no raise to meet, a call is a check.",
    "A card that pairs with the shared one wins, and otherwise the higher card does. The winner scores the chips that the loser staked.",
  ],
  hidden: true,
  top_points: 13,
};

// `bets` lists the moves of each round so far.
export const start = () => ({ cards: [], shared: null, stakes: [1, 1], bets: [[]] });

const rank = (card) => "JQK".indexOf(card[0]);
const hasFolded = ({ bets }) => bets.at(-1).includes("fold");
const isRoundOver = ({ bets }) => bets.at(-1).length > 1 && bets.at(-1).at(-1) === "call";
const isShowdown = (state) => state.shared !== null && isRoundOver(state);
const mover = ({ bets }) => bets.at(-1).length % 2;

export function status(state) {
  const { cards, shared, stakes } = state;
  const win = (winner, reason) => ({ winner, points: [0, 0].with(winner, stakes[1 - winner]), reason });
  if (hasFolded(state)) return win(mover(state), "a fold");
  if (isShowdown(state)) {
    const [first, second] = cards.map((card) => rank(card) + (rank(card) === rank(shared) ? 10 : 0));
    return first === second ? { winner: null, points: [0, 0], reason: "equal cards" } : win(Number(second > first), "the better hand");
  }
  if (cards.length < 2 || isRoundOver(state)) return { chance: DECK.filter((card) => !cards.includes(card)).map((card) => [card, 1]) };
  return { seat: mover(state) };
}

export function moves({ bets }) {
  const raises = bets.at(-1).filter((bet) => bet === "raise").length;
  return [["call", "raise"], ["fold", "call", "raise"], ["fold", "call"]][raises];
}

export function play(state, move) {
  const { cards, stakes, bets } = state;
  if (cards.length < 2) return { ...state, cards: [...cards, move] };
  if (DECK.includes(move)) return { ...state, shared: move, bets: [...bets, []] };
  const seat = mover(state);
  const stake = { fold: stakes[seat], call: stakes[1 - seat], raise: stakes[1 - seat] + RAISE_BY_ROUND[bets.length - 1] }[move];
  return { ...state, stakes: stakes.with(seat, stake), bets: bets.with(-1, [...bets.at(-1), move]) };
}

/** A card that may not be seen is null. A spectator's seat is null too. */
export function view(state, seat) {
  const cards = state.cards.map((card, owner) => (owner === seat || isShowdown(state) ? card : null));
  return { ...state, cards, seat };
}

/** Raises with a pair or a king, folds a lone jack to a raise, and otherwise calls. */
export function heuristic({ cards, shared, seat }, steps) {
  const strength = shared !== null && rank(cards[seat]) === rank(shared) ? 2 : rank(cards[seat]);
  const wanted = ["fold", "call", "raise"][strength];
  return steps.indexOf(steps.includes(wanted) ? wanted : "call");
}

export function draw({ cards, shared, stakes, bets, seat }, steps) {
  // A card without text lies face down.
  const card = (text, y) => ({ x: 2, y, shape: "card", text: text ?? undefined, colour: text?.includes("♥") ? "red" : "black", size: 1.3 });
  const row = (owner) => (owner === (seat ?? 0) ? 3.55 : 0.45);
  const lastBet = (owner) => bets.at(-1).findLast((_, turn) => turn % 2 === owner) ?? "";
  const button = { fold: "Fold", call: stakes[0] === stakes[1] ? "Check" : "Call", raise: "Raise" };
  return {
    columns: 5,
    rows: 5,
    style: "table",
    pieces: [
      ...cards.map((text, owner) => card(text, row(owner))),
      card(shared, 2),
      ...stakes.map((stake, owner) => ({ x: 3.3, y: row(owner), seat: owner, text: stake, size: 0.8 })),
    ],
    labels: [...[0, 1].map((owner) => ({ x: 0.6, y: row(owner), text: lastBet(owner) })), { x: 3.5, y: 2, text: `Pot ${stakes[0] + stakes[1]}` }],
    clicks: steps.map((step) => [button[step]]),
  };
}
