//! Writes the tree out as nested constructs.
//!
//! A place's followers come after it, one by one. A jump forward falls out of the `if`s around it until it gets to a
//! follower. Where jumps to further places arrive too, each has set the selector, and the follower tests it. So no
//! code is copied, and a construct is never left by more than one level at a time.

use super::graph::{End, Graph, NodeId, Test};
use super::tree::{PlaceId, Tree};

/// Inside this many `if`s, code that could nest further stays flat, and the shorter way jumps past it.
const MOST_NESTED_IFS: u32 = 32;

/// The same for code of more than [`LONG_CODE`] places, each of whose jumps would pay for every level.
const MOST_IFS_AROUND_LONG_CODE: u32 = 4;
const LONG_CODE: u32 = 512;

/// A selector value has its target's loop depth above its place, so one comparison finds the jumps out of a loop.
const LOOP_DEPTH_SHIFT: u32 = 22;

/// A test, or its opposite.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Condition {
    pub test: Test,
    pub negated: bool,
}

impl Condition {
    fn of(test: Test) -> Self {
        Self { test, negated: false }
    }

    fn opposite(self) -> Self {
        Self { negated: !self.negated, ..self }
    }
}

/// One step of a structured program. The constructs are those of the IR; a jump with no condition always happens.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Step {
    #[default]
    Nothing,
    /// The instructions from one address up to another.
    Code {
        start: u32,
        end: u32,
    },
    /// Ends the thread, for the instruction at this address.
    Exit(u32),
    /// Sets the selector.
    Select(u32),
    /// Sets the label.
    Label(u32),
    If(Condition),
    Else,
    EndIf,
    Block,
    Leave(Option<Condition>),
    EndBlock,
    Loop,
    Continue(Option<Condition>),
    Break(Option<Condition>),
    EndLoop,
}

/// How an edge is taken, in the order in which a branch prefers to test for them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
enum Way {
    Break,
    Continue,
    /// Off the end of the open constructs, to a follower or to the next iteration.
    Fall,
    Inline {
        size: u32,
    },
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    way: Way,
    target: PlaceId,
    goes_back: bool,
}

impl Edge {
    /// The places that stand where it is taken.
    fn size(self) -> u32 {
        if let Way::Inline { size } = self.way { size } else { 0 }
    }
}

/// The step that opens the code before the nearest follower in the current loop. It becomes a `Block` if that is left.
type Opening = Option<usize>;

/// What remains to be done.
#[derive(Clone, Copy, Debug)]
enum Task {
    Place(PlaceId),
    Follower { place: PlaceId, outer: Opening, falling_before: u32 },
    SecondArm(Edge),
    EndIf,
    EndLoop,
}

/// An open loop, and the jumps out of it.
#[derive(Clone, Copy, Debug)]
struct OpenLoop {
    body: PlaceId,
    outer: Opening,
    /// The jumps that leave this loop and no further one: forward, and to the next iteration of the loop around it.
    forward: u32,
    continues: bool,
    /// The least loop depth that a jump out of it goes to.
    reach: u32,
}

#[derive(Debug, Default)]
pub struct Structurer {
    steps: Vec<Step>,
    tasks: Vec<Task>,
    loops: Vec<OpenLoop>,
    opening: Opening,
    /// The forward jumps that have not got to their followers yet.
    falling: u32,
    /// Whether execution can get past the last step.
    falls_through: bool,
    open_ifs: u32,
    tests_selector: bool,
}

impl Structurer {
    pub fn run(&mut self, graph: &Graph, tree: &Tree) -> &[Step] {
        self.steps.clear();
        self.tests_selector = false;
        self.tasks.push(Task::Place(Tree::ROOT));
        while let Some(task) = self.tasks.pop() {
            match task {
                Task::Place(place) => self.place(graph, tree, place),
                Task::Follower { place, outer, falling_before } => {
                    self.follower(tree, place, outer, falling_before)
                }
                Task::SecondArm(edge) => self.second_arm(tree, edge),
                Task::EndIf => self.end_if(),
                Task::EndLoop => self.end_loop(tree),
            }
        }
        if !self.tests_selector {
            self.steps.retain(|step| !matches!(step, Step::Select(_)));
        }
        &self.steps
    }

    fn place(&mut self, graph: &Graph, tree: &Tree, place: PlaceId) {
        self.falls_through = true;
        self.expect_follower(tree[place].first_follower, self.falling);
        if tree[place].is_loop {
            let (body, outer) = (place + 1, self.opening.take());
            self.loops.push(OpenLoop { body, outer, forward: 0, continues: false, reach: u32::MAX });
            self.steps.push(Step::Loop);
            self.tasks.extend([Task::EndLoop, Task::Place(body)]);
            return;
        }
        let node = &graph[tree[place].node];
        if !node.code.is_empty() {
            self.steps.push(Step::Code { start: node.code.start, end: node.code.end });
        }
        let edge = |this: &Self, to: NodeId| this.edge(tree, place, graph[to].index);
        match node.end {
            End::Exit { .. } => {
                self.steps.push(Step::Exit(node.code.end));
                self.falls_through = false;
            }
            End::Goto(next) => self.take(tree, edge(self, next)),
            End::Dispatch(value, dispatcher) => {
                self.steps.push(Step::Label(value));
                self.take(tree, edge(self, dispatcher));
            }
            End::Branch(test, [taken, not_taken]) => {
                let (condition, taken, not_taken) =
                    (Condition::of(test), edge(self, taken), edge(self, not_taken));
                if taken.way < not_taken.way {
                    self.branch(tree, condition, taken, not_taken);
                } else {
                    self.branch(tree, condition.opposite(), not_taken, taken);
                }
            }
        }
    }

    fn expect_follower(&mut self, follower: Option<PlaceId>, falling_before: u32) {
        if let Some(place) = follower {
            let outer = self.opening.replace(self.steps.len());
            self.steps.push(Step::Nothing);
            self.tasks.push(Task::Follower { place, outer, falling_before });
        }
    }

    fn follower(&mut self, tree: &Tree, place: PlaceId, outer: Opening, falling_before: u32) {
        if self.opening.is_some_and(|opening| self.steps[opening] == Step::Block) {
            self.steps.push(Step::EndBlock);
        }
        self.opening = outer;
        self.falling -= tree[place].edges;
        self.expect_follower(tree[place].next_follower, falling_before);
        if self.falling > falling_before {
            let is_target = self.test_selector(Test::SelectorIs(selector(tree, place)));
            self.skip_rest_if(is_target.opposite(), tree[place].size);
        }
        self.tasks.push(Task::Place(place));
    }

    fn edge(&self, tree: &Tree, from: PlaceId, node_index: u32) -> Edge {
        let (target, goes_back) = tree.target(from, node_index);
        let way = match &tree[target] {
            place if place.is_inline && !goes_back => Way::Inline { size: place.size },
            place if (place.loop_depth as usize) < self.loops.len() => Way::Break,
            _ if goes_back && self.opening.is_some() => Way::Continue,
            _ => Way::Fall,
        };
        Edge { way, target, goes_back }
    }

    /// Takes `edge` whenever execution gets here.
    fn take(&mut self, tree: &Tree, edge: Edge) {
        self.announce(tree, edge);
        self.falls_through = edge.way >= Way::Fall;
        match edge.way {
            Way::Break => self.steps.push(Step::Break(None)),
            Way::Continue => self.steps.push(Step::Continue(None)),
            Way::Fall => {}
            Way::Inline { .. } => self.tasks.push(Task::Place(edge.target)),
        }
    }

    /// Takes `first` if `condition` holds, and otherwise `second`, which has no less code.
    fn branch(&mut self, tree: &Tree, condition: Condition, first: Edge, second: Edge) {
        self.announce(tree, first);
        match first.way {
            Way::Break => self.steps.push(Step::Break(Some(condition))),
            Way::Continue => self.steps.push(Step::Continue(Some(condition))),
            Way::Fall => self.skip_rest_if(condition, second.size()),
            Way::Inline { .. } => {
                self.begin_if(condition);
                self.tasks.extend([Task::SecondArm(second), Task::Place(first.target)]);
                return;
            }
        }
        self.take(tree, second);
    }

    fn second_arm(&mut self, tree: &Tree, edge: Edge) {
        if self.falls_through && self.open_ifs <= most_ifs_around(edge.size()) {
            self.steps.push(Step::Else);
            self.tasks.push(Task::EndIf);
        } else {
            if self.falls_through {
                self.jump_past_rest(None);
            }
            self.end_if();
        }
        self.take(tree, edge);
    }

    /// Counts a jump that is about to be made, and sets the selector for it.
    fn announce(&mut self, tree: &Tree, Edge { way, target, goes_back }: Edge) {
        match way {
            Way::Break => {
                let depth = tree[target].loop_depth;
                let last_left = &mut self.loops[depth as usize];
                last_left.forward += u32::from(!goes_back);
                last_left.continues |= goes_back;
                self.reach(depth);
            }
            Way::Fall if !goes_back => self.falling += 1,
            _ => return,
        }
        self.steps.push(Step::Select(selector(tree, target)));
    }

    fn reach(&mut self, depth: u32) {
        if let Some(innermost) = self.loops.last_mut() {
            innermost.reach = innermost.reach.min(depth);
        }
    }

    /// Skips what is left before the nearest follower, or of the loop's body, if `condition` holds.
    fn skip_rest_if(&mut self, condition: Condition, size: u32) {
        if self.open_ifs < most_ifs_around(size) {
            self.begin_if(condition.opposite());
            self.tasks.push(Task::EndIf);
        } else {
            self.jump_past_rest(Some(condition));
        }
    }

    fn jump_past_rest(&mut self, condition: Option<Condition>) {
        match self.opening {
            Some(opening) => {
                self.steps[opening] = Step::Block;
                self.steps.push(Step::Leave(condition));
            }
            None => self.steps.push(Step::Continue(condition)),
        }
    }

    fn begin_if(&mut self, condition: Condition) {
        self.steps.push(Step::If(condition));
        self.open_ifs += 1;
    }

    fn end_if(&mut self) {
        self.steps.push(Step::EndIf);
        self.open_ifs -= 1;
        self.falls_through = true;
    }

    /// Ends a loop, and sends on the jumps out of it that go further.
    fn end_loop(&mut self, tree: &Tree) {
        let Some(OpenLoop { outer, forward, continues, reach, .. }) = self.loops.pop() else { return };
        self.steps.push(Step::EndLoop);
        self.opening = outer;
        self.falling += forward;
        self.falls_through = forward > 0;
        let depth = self.loops.len() as u32;
        if reach < depth {
            let is_further = Test::SelectorBelow(depth << LOOP_DEPTH_SHIFT);
            let condition = (forward > 0 || continues).then(|| self.test_selector(is_further));
            self.steps.push(Step::Break(condition));
            self.reach(reach);
        }
        if let Some(around) = self.loops.last().filter(|_| continues) {
            let is_header = Test::SelectorIs(selector(tree, around.body));
            let condition = (forward > 0).then(|| self.test_selector(is_header));
            self.steps.push(Step::Continue(condition));
        }
    }

    fn test_selector(&mut self, test: Test) -> Condition {
        self.tests_selector = true;
        Condition::of(test)
    }
}

fn most_ifs_around(size: u32) -> u32 {
    if size > LONG_CODE { MOST_IFS_AROUND_LONG_CODE } else { MOST_NESTED_IFS }
}

fn selector(tree: &Tree, target: PlaceId) -> u32 {
    tree[target].loop_depth << LOOP_DEPTH_SHIFT | target
}
