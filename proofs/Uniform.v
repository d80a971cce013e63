(* A coalition under uniform federation, through its mass N and q = Σn²/N. *)

Require Export Lists.

Notation all_positive := (Forall (fun n => 0 < n)).
Definition valid (C : coalition) := C <> [] /\ all_positive C.
Definition q C := squares C / mass C.
Definition total r C := sum (fun n => n * uniform r n C) C.

#[export] Instance mass_proper : Proper (@Permutation R ==> eq) mass.
Proof. apply sum_proper. Qed.
#[export] Instance squares_proper : Proper (@Permutation R ==> eq) squares.
Proof. apply sum_proper. Qed.
#[export] Instance q_proper : Proper (@Permutation R ==> eq) q.
Proof. intros A B E. unfold q. now rewrite E. Qed.
#[export] Instance uniform_proper r n : Proper (@Permutation R ==> eq) (uniform r n).
Proof. intros A B E. unfold uniform. now rewrite E. Qed.
#[export] Instance total_proper r : Proper (@Permutation R ==> eq) (total r).
Proof. intros A B E. unfold total. rewrite (sum_proper _ _ _ E). apply sum_eq. intros. now rewrite E. Qed.
#[export] Instance valid_proper : Proper (@Permutation R ==> iff) valid.
Proof.
  enough (H : forall A B, Permutation A B -> valid A -> valid B) by (intros A B E; split; now apply H).
  intros A B E (HA & Hpos). split; [|now rewrite <- E]. intros ->. now apply Permutation_sym, Permutation_nil in E.
Qed.

Lemma mass_cons n C : mass (n :: C) = n + mass C.
Proof. easy. Qed.
Lemma squares_cons n C : squares (n :: C) = n ^ 2 + squares C.
Proof. easy. Qed.
Lemma mass_app A B : mass (A ++ B) = mass A + mass B.
Proof. apply sum_app. Qed.
Lemma squares_app A B : squares (A ++ B) = squares A + squares B.
Proof. apply sum_app. Qed.

(** * Valid coalitions *)

Lemma valid_cons n C : 0 < n -> all_positive C -> valid (n :: C).
Proof. split; [easy | now constructor]. Qed.
Lemma valid_app A B : valid A -> all_positive B -> valid (A ++ B).
Proof. intros (? & ?) ?. split; [now destruct A | now apply Forall_app]. Qed.
Lemma valid_positive C : valid C -> all_positive C.
Proof. now intros []. Qed.
Lemma member_positive C n : valid C -> In n C -> 0 < n.
Proof. intros (_ & H). rewrite Forall_forall in H. apply H. Qed.
Lemma game_valid r C : game r C -> 0 < r /\ valid C.
Proof. easy. Qed.
#[export] Hint Resolve valid_cons valid_app valid_positive : core.

Lemma partition_valid players P : all_positive players -> partition_of players P -> Forall valid P.
Proof.
  intros Hpos (E & Hnil). rewrite E, Forall_concat in Hpos. rewrite Forall_forall in Hpos |- *.
  intros C HC. split; [now intros -> | auto].
Qed.

Lemma valid_part players S T : all_positive players -> Permutation players (S ++ T) -> S <> [] -> valid S.
Proof. intros H E ?. rewrite E in H. now apply Forall_app in H. Qed.

Lemma sums_bounded C : all_positive C -> 0 <= mass C /\ 0 <= squares C <= mass C ^ 2.
Proof. induction 1; [cbn; lra | rewrite mass_cons, squares_cons; nra]. Qed.

Lemma mass_positive C : valid C -> 0 < mass C.
Proof. intros H. apply sum_pos; [apply H | intros; eapply member_positive; eauto]. Qed.

Lemma squares_q C : valid C -> squares C = mass C * q C.
Proof. intros H%mass_positive. unfold q. field. lra. Qed.

Lemma q_bounded C : valid C -> 0 < q C <= mass C.
Proof.
  intros H. pose proof (mass_positive C H). pose proof (sums_bounded C (proj2 H)). pose proof (squares_q C H).
  assert (0 < squares C) by (apply sum_pos; [apply H | intros; apply pow_lt; eapply member_positive; eauto]).
  nra.
Qed.

Lemma member_bounded C n : valid C -> In n C -> 0 < n <= mass C /\ n ^ 2 <= mass C * q C.
Proof.
  intros H Hn. rewrite <- squares_q by easy. split; [split|].
  - eapply member_positive; eauto.
  - apply (sum_member (fun n => n)); [intros; left; eapply member_positive; eauto | easy].
  - apply (sum_member (fun n => n ^ 2)); [intros; nra | easy].
Qed.

Lemma two_members_bounded C s l : valid C -> In s C -> In l C -> s <> l ->
  s + l <= mass C /\ s ^ 2 + l ^ 2 <= squares C.
Proof.
  intros (_ & Hpos) Hs Hl Hne. destruct (take_out_two s l C Hs Hl Hne) as (rest & E). rewrite E in Hpos |- *.
  apply Forall_inv_tail, Forall_inv_tail, sums_bounded in Hpos. rewrite !mass_cons, !squares_cons. lra.
Qed.

(* The inequality of the means: 2n ≤ kN + q/k for a member n and any k > 0. *)
Lemma means k N q n : 0 < k -> 0 < N -> 0 < q -> n ^ 2 <= N * q -> 2 * n <= k * N + q / k.
Proof.
  intros. assert (0 < k * N) by positive. assert (0 < q / k) by positive.
  assert (k * N * (q / k) = N * q) by (field; lra).
  assert (0 <= (k * N - q / k) ^ 2) by apply pow2_ge_0. nra.
Qed.

Lemma q_at_least C x : valid C -> Forall (fun n => x <= n) C -> x <= q C.
Proof.
  intros H Hx. pose proof (mass_positive C H). rewrite Forall_forall in Hx.
  enough (x * mass C <= squares C) by (rewrite squares_q in * by easy; nra).
  unfold mass. rewrite <- sum_times. apply sum_le. intros n Hn.
  pose proof (member_positive C n H Hn). specialize (Hx n Hn). nra.
Qed.

Lemma q_at_most C x : valid C -> Forall (fun n => n <= x) C -> q C <= x.
Proof.
  intros H Hx. pose proof (mass_positive C H). rewrite Forall_forall in Hx.
  enough (squares C <= x * mass C) by (rewrite squares_q in * by easy; nra).
  unfold mass. rewrite <- sum_times. apply sum_le. intros n Hn.
  pose proof (member_positive C n H Hn). specialize (Hx n Hn). nra.
Qed.

Lemma q_of_equals n C : valid C -> Forall (eq n) C -> q C = n.
Proof.
  intros HC H. apply Rle_antisym; [apply q_at_most | apply q_at_least]; try easy; eapply Forall_impl, H; simpl;
    intros; lra.
Qed.

Lemma smallest_member C : valid C -> exists x, In x C /\ Forall (fun y => x <= y) C /\ 0 < x <= q C.
Proof.
  intros H. destruct (smallest C (proj1 H)) as (x & ? & ?). exists x. eauto 6 using member_positive, q_at_least.
Qed.

Lemma largest_member C : valid C -> exists x, In x C /\ Forall (fun y => y <= x) C /\ q C <= x.
Proof. intros H. destruct (largest C (proj1 H)) as (x & ? & ?). exists x. auto using q_at_most. Qed.

Lemma q_single n : 0 < n -> q [n] = n.
Proof. intros. unfold q. cbn. field. lra. Qed.

Lemma q_app A B : valid A -> valid B -> q (A ++ B) = (mass A * q A + mass B * q B) / (mass A + mass B).
Proof. intros. unfold q at 1. now rewrite squares_app, mass_app, !squares_q. Qed.

Lemma q_cons n C : valid C -> q (n :: C) = (n ^ 2 + mass C * q C) / (n + mass C).
Proof. intros. unfold q at 1. now rewrite squares_cons, mass_cons, squares_q. Qed.

(** * Errors and costs *)

Lemma uniform_short r n C : valid C -> uniform r n C = 1 + (r + q C - 2 * n) / mass C.
Proof. intros H%mass_positive. unfold uniform, q. field. lra. Qed.

Lemma uniform_alone r n : 0 < n -> uniform r n [n] = r / n.
Proof. intros. unfold uniform. cbn. field. lra. Qed.

Lemma total_short r C : valid C -> total r C = r + mass C - q C.
Proof.
  intros H. pose proof (mass_positive C H). unfold total.
  rewrite (sum_eq _ (fun n => (1 + (r + q C) / mass C) * n + (-2 / mass C) * n ^ 2)).
  - rewrite sum_linear. fold (mass C) (squares C). rewrite squares_q by easy. field. lra.
  - intros. rewrite uniform_short by easy. field. lra.
Qed.

Lemma total_alone r n : 0 < n -> total r [n] = r.
Proof. intros. rewrite total_short, q_single by auto. cbn. lra. Qed.

Lemma total_cons r t C : valid C -> 0 < t -> total r (t :: C) = total r C + t * (mass C + q C) / (mass C + t).
Proof.
  intros H Ht. pose proof (mass_positive C H). rewrite !total_short, q_cons, mass_cons by auto. field. lra.
Qed.

Lemma total_app r A B : valid A -> valid B ->
  total r (A ++ B) = total r A + mass B + mass B * (q A - q B) / (mass A + mass B).
Proof.
  intros HA HB. pose proof (mass_positive A HA). pose proof (mass_positive B HB).
  rewrite !total_short, q_app, mass_app by auto. field. lra.
Qed.

Lemma cost_cons r C P : cost r (C :: P) = total r C + cost r P.
Proof. easy. Qed.

Lemma cost_alone r players : all_positive players -> cost r (alone players) = r * count players.
Proof.
  induction 1; [cbn; lra|]. cbn [alone map]. fold (alone l). rewrite cost_cons, total_alone by easy.
  unfold count in *. simpl. lra.
Qed.

(* It is above 0 if a lone player of size t gains by joining C, and below 0 if it loses. *)
Definition appeal r t C := r * (mass C + t) - t * (mass C + q C).

Lemma gain_sign r t C : valid C -> 0 < t ->
  (uniform r t (t :: C) < uniform r t [t] <-> 0 < appeal r t C) /\
  (uniform r t [t] < uniform r t (t :: C) <-> appeal r t C < 0).
Proof.
  intros H Ht. pose proof (mass_positive C H).
  apply (difference _ _ _ (t * (mass C + t) ^ 2 / mass C)); [positive|].
  rewrite uniform_alone, uniform_short, q_cons, mass_cons by auto. unfold appeal. field. lra.
Qed.

Lemma saving_sign r t C : valid C -> 0 < t ->
  (total r (t :: C) < total r C + r <-> 0 < appeal r t C) /\
  (total r C + r < total r (t :: C) <-> appeal r t C < 0).
Proof.
  intros H Ht. pose proof (mass_positive C H). apply (difference _ _ _ (mass C + t)); [positive|].
  rewrite total_cons by auto. unfold appeal. field. lra.
Qed.

Lemma total_grows r s l C : valid C -> 0 < s < l -> total r (s :: C) < total r (l :: C).
Proof.
  intros H Hs. pose proof (q_bounded C H). rewrite !total_cons by (auto; lra).
  apply Rplus_lt_compat_l, div_lt_iff; try lra.
  assert (0 < (mass C + q C) * mass C * (l - s)) by positive. lra.
Qed.
