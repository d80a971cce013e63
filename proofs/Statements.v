(* The model, and every theorem about it. This is the only file that a reader need trust.

   The task is mean estimation, with σ² = 1, so that μ_e = r. A player is named by its size, which is any real number
   above 0. Each statement X below is proved, in the other files, as X_proof. `python proofs/check.py` confirms that. *)

From Coq Require Export Reals List Permutation Sorted.
Export ListNotations.
Open Scope R_scope.

(** * Games *)

Notation coalition := (list R).
Notation partition := (list coalition).

Fixpoint sum {A} (f : A -> R) (items : list A) : R :=
  match items with [] => 0 | x :: rest => f x + sum f rest end.
Definition mass (C : coalition) := sum (fun n => n) C.
Definition squares (C : coalition) := sum (fun n => n ^ 2) C.

Definition game r (players : list R) := 0 < r /\ players <> [] /\ Forall (fun n => 0 < n) players.
Definition partition_of players (P : partition) := Permutation players (concat P) /\ ~ In [] P.
Definition alone (players : list R) : partition := map (fun n => [n]) players.

(** * Errors. [method r n C] is the error of a member of size n in the coalition C, which includes it. *)

Definition local (r n : R) (C : coalition) := r / n.
Definition uniform r n C := r / mass C + (squares C - n ^ 2 + (mass C - n) ^ 2) / mass C ^ 2.

(* The best blend of a member's own estimate, of error e, with the others' pooled in proportion to p, of error T. *)
Definition best_blend (p : R -> R) r n (C : coalition) :=
  let over_others f := sum f C - f n in
  let T := 1 + over_others (fun m => p m ^ 2 * (1 + r / m)) / over_others p ^ 2 in
  let e := r / n in
  if length C =? 1 then e else e * T / (e + T).
Definition coarse r := best_blend (fun m => m) r.
Definition fine r := best_blend (fun m => 1 / (1 + r / m)) r.

(* Σ n·error under uniform federation: the weighted cost, times the number of records. *)
Definition cost r (P : partition) := sum (fun C => sum (fun n => n * uniform r n C) C) P.

(** * Stability *)

Section Stability.
  Variable error : R -> coalition -> R.

  Definition rational C := forall n, In n C -> error n C <= error n [n].
  Definition can_move n A B := error n (n :: B) < error n A /\ forall m, In m B -> error m (n :: B) <= error m B.
  Definition individually_stable (P : partition) :=
    Forall rational P /\ forall A B rest n, Permutation P (A :: B :: rest) -> In n A -> ~ can_move n A B.

  (* Each player, beside its coalition. *)
  Definition seats (P : partition) := flat_map (fun C => map (fun n => (n, C)) C) P.
  Definition blocks (S : list (R * coalition)) :=
    S <> [] /\ Forall (fun '(n, C) => error n (map fst S) < error n C) S.
  Definition core_stable P := forall S rest, Permutation (seats P) (S ++ rest) -> ~ blocks S.
End Stability.

Definition only_grand (stable : partition -> Prop) players :=
  forall P, partition_of players P -> (stable P <-> length P = 1%nat).
Definition only_local (stable : partition -> Prop) players :=
  forall P, partition_of players P -> (stable P <-> Forall (fun C => length C = 1%nat) P).

(** * The greedy algorithm, for players in ascending size, and the side payments *)

Fixpoint grow r (group waiting : coalition) : partition :=
  match waiting with
  | [] => [group]
  | n :: later =>
      if Rle_dec (uniform r n (n :: group)) (uniform r n [n]) then grow r (n :: group) later else group :: alone waiting
  end.
Definition greedy r players := match players with [] => [] | first :: later => grow r [first] later end.

(* Each player, beside its charge: what it adds to the optimum of the players after it. *)
Fixpoint charges r players : list (R * R) :=
  match players with
  | [] => []
  | n :: later => (n, cost r (greedy r players) - cost r (greedy r later)) :: charges r later
  end.

(** * Forms that several theorems share *)

Definition price_at_most stable bound := forall r players P O,
  game r players -> partition_of players P -> partition_of players O ->
  stable (uniform r) P -> cost r P <= bound * cost r O.
Definition price_approaches stable bound := forall lower, lower < bound -> exists r players P O,
  game r players /\ partition_of players P /\ partition_of players O /\
  stable (uniform r) P /\ cost r P > lower * cost r O.

Definition gain r n C := uniform r n [n] - uniform r n (n :: C).
Definition never_super_proportional (error : R -> coalition -> R) C :=
  forall s l, In s C -> In l C -> s <= l -> s * error s C <= l * error l C.
Definition ratio_at_most (method : R -> R -> coalition -> R) (bound : R -> R) := forall r C c a b,
  game r C -> Forall (fun n => n <= c * r) C -> In a C -> In b C -> method r a C <= bound c * method r b C.
Definition ratio_approaches (method : R -> R -> coalition -> R) (bound : R -> R) := forall c lower,
  0 < c -> lower < bound c -> exists r C a b,
  game r C /\ Forall (fun n => n <= c * r) C /\ In a C /\ In b C /\ method r a C / method r b C > lower.
Definition is_modular (method : R -> R -> coalition -> R) :=
  let ratio r s l C := method r s C / method r l C in
  let pair r s l := ratio r s l [s; l] in
  (forall r s l rest, game r (s :: l :: rest) -> s <= l -> 1 <= ratio r s l (s :: l :: rest) <= pair r s l) /\
  (forall r s m l, 0 < r -> 0 < s <= m -> m <= l -> pair r s m <= pair r s l /\ pair r m l <= pair r s l) /\
  (forall c eps, 0 < c -> 0 < eps -> exists delta, 0 < delta /\
     forall r s, 0 < r -> 0 < s < delta * (c * r) -> Rabs (pair r s (c * r) - (2 * c + 1)) < eps).

(** * Theorems *)

Definition three_halves := price_at_most individually_stable (3/2).
Definition core_three_halves := price_at_most core_stable (3/2).
Definition nine := price_at_most individually_stable (9).
Definition core_nine := price_at_most core_stable (9).
Definition tight := price_approaches individually_stable (3/2).
Definition core_tight := price_approaches core_stable (3/2).

Definition greedy_is_optimal := forall r players, game r players -> Sorted Rle players ->
  partition_of players (greedy r players) /\
  forall P, partition_of players P -> cost r (greedy r players) <= cost r P.
Definition side_payments := forall r players, game r players -> Sorted Rle players ->
  sum snd (charges r players) = cost r (greedy r players) /\
  forall S rest P, Permutation (charges r players) (S ++ rest) -> partition_of (map fst S) P -> sum snd S <= cost r P.

Definition join_equivalence := forall r n C, game r C -> 0 < n ->
  let saving := cost r [[n]; C] - cost r [n :: C] in
  (gain r n C > 0 <-> saving > 0) /\ (gain r n C < 0 <-> saving < 0).
Definition swap := forall r s l C, game r C -> 0 < s < l -> cost r [s :: C; [l]] < cost r [l :: C; [s]].
Definition monotone_join := forall r s l C, game r C -> 0 < s <= l -> gain r l C > 0 -> gain r s C > 0.
Definition monotone_leave := forall r s l C, game r C -> In s C -> In l C -> s <= l ->
  uniform r s [s] < uniform r s C -> uniform r l [l] < uniform r l C.

Definition equal_sizes := forall r n players, game r players -> Forall (eq n) players ->
  (n < r -> only_grand (core_stable (uniform r)) players) /\
  (n > r -> only_local (core_stable (uniform r)) players) /\
  (n = r -> forall P, partition_of players P -> core_stable (uniform r) P).
Definition large_core := forall r players, game r players -> Forall (fun n => n > r) players ->
  only_local (core_stable (uniform r)) players.
Definition small_core := forall r players, game r players -> Forall (fun n => n <= r) players ->
  core_stable (uniform r) [players].
Definition third_r := forall r players, game r players -> Forall (fun n => n <= (1/3) * r) players ->
  only_grand (individually_stable (uniform r)) players.
Definition coarse_grand :=
  (forall r players, game r players -> individually_stable (coarse r) [players]) /\
  ~ core_stable (coarse 10) [[30; 30; 30; 300]].
Definition coarse_equal := forall r n players, game r players -> Forall (eq n) players ->
  only_grand (core_stable (coarse r)) players.
Definition fine_grand := forall r players, game r players -> core_stable (fine r) [players].
Definition fine_only_core := forall r players, game r players -> only_grand (core_stable (fine r)) players.

Definition egalitarian := let bound c := 2 * c + 1 in ratio_at_most uniform bound /\ ratio_at_most fine bound.
Definition egalitarian_tight :=
  let bound c := 2 * c + 1 in ratio_approaches uniform bound /\ ratio_approaches fine bound.
Definition modular := is_modular uniform /\ is_modular fine.
Definition local_proportional := forall r C a b, game r C -> In a C -> In b C -> a * local r a C = b * local r b C.
Definition fine_subproportional := forall r C, game r C -> never_super_proportional (fine r) C.
Definition rational_subproportional := forall r C, game r C -> rational (uniform r) C ->
  never_super_proportional (uniform r) C.
