(* Coarse and fine federation. A member's error rises with T, the error of its partners' pooled estimate. *)

Require Export Uniform Notions.

Definition pooled (p : R -> R) r D := 1 + sum (fun m => p m ^ 2 * (1 + r / m)) D / sum p D ^ 2.
Definition blend e T := e * T / (e + T).

#[export] Instance best_blend_proper p r n : Proper (@Permutation R ==> eq) (best_blend p r n).
Proof. intros A B E. unfold best_blend. now rewrite (Permutation_length E), !(sum_proper _ _ _ E). Qed.
#[export] Instance coarse_proper r n : Proper (@Permutation R ==> eq) (coarse r n).
Proof. apply best_blend_proper. Qed.
#[export] Instance fine_proper r n : Proper (@Permutation R ==> eq) (fine r n).
Proof. apply best_blend_proper. Qed.

Lemma best_blend_with p r n D : D <> [] -> best_blend p r n (n :: D) = blend (r / n) (pooled p r D).
Proof.
  intros H. unfold best_blend, blend, pooled. replace (length (n :: D) =? 1) with false by now destruct D.
  assert (E : forall f : R -> R, sum f (n :: D) - f n = sum f D) by (intros; simpl; lra).
  now rewrite (E p), (E (fun m => p m ^ 2 * (1 + r / m))).
Qed.

Lemma blend_helps e T : 0 < e -> 0 < T -> blend e T < e.
Proof. intros. apply (less_by _ _ (e * e) (e + T)); [positive | unfold blend; field; lra | positive]. Qed.

Lemma blend_rises e T T' : 0 < e -> 0 < T < T' -> blend e T < blend e T'.
Proof.
  intros. apply (less_by _ _ (e * e * (T' - T)) ((e + T) * (e + T'))); [positive | unfold blend; field; lra | positive].
Qed.

Section Blends.
  Variables (p : R -> R) (r : R).
  Hypothesis pooled_positive : forall D, valid D -> 0 < pooled p r D.

  Lemma blend_is_rational C : game r C -> rational (best_blend p r) C.
  Proof.
    intros (Hr & _ & Hpos) n (D & E)%take_out. rewrite E in Hpos |- *. apply Forall_cons_iff in Hpos as (? & ?).
    destruct (empty_or_not D) as [-> | ?]; [lra|]. rewrite best_blend_with by easy.
    left. apply blend_helps; [positive | now apply pooled_positive].
  Qed.

  Lemma more_partners_are_better players : game r players ->
    (forall D T, valid D -> valid T -> incl (D ++ T) players -> pooled p r (D ++ T) < pooled p r D) ->
    only_grand (core_stable (best_blend p r)) players.
  Proof.
    intros (Hr & Hne & Hpos) H. apply only_grand_in_the_core; [exact _ | easy |].
    intros S T n E (D & ES)%take_out HT. rewrite ES in E |- *. rewrite E in Hpos |- *. cbn [app] in *.
    apply Forall_cons_iff in Hpos as (Hn & (HD & HTpos)%Forall_app). rewrite best_blend_with by now destruct D.
    destruct (empty_or_not D) as [-> | ?]; [apply blend_helps; [positive | now apply pooled_positive]|].
    rewrite best_blend_with by easy. apply blend_rises; [positive|]. split; [now apply pooled_positive, valid_app|].
    apply H; try easy. intros x ?. rewrite E. now right.
  Qed.
End Blends.

(** * Coarse *)

Lemma coarse_pooled r D : valid D -> pooled (fun m => m) r D = 1 + (q D + r) / mass D.
Proof.
  intros HD. pose proof (mass_positive D HD). unfold pooled. rewrite (sum_eq _ (fun m => 1 * m ^ 2 + r * m)).
  - rewrite sum_linear. fold (squares D) (mass D). rewrite squares_q by easy. field. lra.
  - intros m ?%(member_positive D); [field; lra | easy].
Qed.

Lemma coarse_pooled_positive r : 0 < r -> forall D, valid D -> 0 < pooled (fun m => m) r D.
Proof.
  intros Hr D HD. pose proof (q_bounded D HD). rewrite coarse_pooled by easy. apply Rplus_lt_0_compat; positive.
Qed.

Theorem coarse_grand_proof : coarse_grand.
Proof.
  split.
  - intros r players H. apply one_coalition_is_stable, blend_is_rational; [apply coarse_pooled_positive, H | easy].
  - intros H. set (C := [30; 30; 30; 300]) in H. apply (H [(30, C); (30, C); (30, C)] [(300, C)]); [easy|].
    split; [easy|]. assert (coarse 10 30 [30; 30; 30] < coarse 10 30 C) by (unfold coarse, best_blend; simpl; lra).
    now repeat apply Forall_cons.
Qed.

Theorem coarse_equal_proof : coarse_equal.
Proof.
  intros r n players Hgame Hequal. pose proof (proj1 Hgame) as Hr.
  apply more_partners_are_better; [now apply coarse_pooled_positive | easy |]. intros D T HD HT Hincl.
  apply (incl_Forall Hincl) in Hequal. pose proof Hequal as (HDequal & _)%Forall_app.
  pose proof (q_bounded D HD) as Hq. pose proof (mass_positive T HT).
  rewrite !coarse_pooled, !(q_of_equals n), mass_app in * by auto. apply Rplus_lt_compat_l, div_lt_iff; nra.
Qed.

(** * Fine *)

Definition precision r m := 1 / (1 + r / m).

Lemma precision_short r m : 0 < r -> 0 < m -> precision r m = m / (m + r).
Proof. intros. unfold precision. field. lra. Qed.

Lemma precisions_nonneg r D : 0 < r -> all_positive D -> 0 <= sum (precision r) D.
Proof.
  intros Hr. induction 1 as [|m]; simpl; [lra|]. rewrite precision_short by easy. enough (0 < m / (m + r)) by lra.
  positive.
Qed.

Lemma precisions_positive r D : 0 < r -> valid D -> 0 < sum (precision r) D.
Proof.
  intros Hr HD. apply sum_pos; [apply HD|]. intros m ?%(member_positive D); [rewrite precision_short; positive | easy].
Qed.

Lemma fine_pooled r D : 0 < r -> valid D -> pooled (precision r) r D = 1 + 1 / sum (precision r) D.
Proof.
  intros Hr HD. pose proof (precisions_positive r D Hr HD). unfold pooled. rewrite (sum_eq _ (precision r)); [field;
    lra|].
  intros m ?%(member_positive D); [unfold precision; field; lra | easy].
Qed.

Theorem fine_only_core_proof : fine_only_core.
Proof.
  intros r players Hgame. pose proof (proj1 Hgame) as Hr. apply (more_partners_are_better (precision r)); [| easy |].
  - intros D HD. pose proof (precisions_positive r D Hr HD). rewrite fine_pooled by easy. apply Rplus_lt_0_compat;
      positive.
  - intros D T HD HT _. pose proof (precisions_positive r D Hr HD). pose proof (precisions_positive r T Hr HT).
    rewrite !fine_pooled, sum_app by auto. apply Rplus_lt_compat_l, div_lt_iff; lra.
Qed.

Theorem fine_grand_proof : fine_grand.
Proof. intros r players H. apply (fine_only_core_proof r players H); [apply grand_partition, H | easy]. Qed.

Lemma fine_short r n C : game r C -> In n C -> fine r n C = r / (n + r) * (1 + r / (n + r) / sum (precision r) C).
Proof.
  intros (Hr & _ & Hpos) (D & E)%take_out. rewrite E in Hpos |- *. apply Forall_cons_iff in Hpos as (Hn & HD).
  cbn [sum]. rewrite precision_short by easy.
  destruct (empty_or_not D) as [-> | ?]; [unfold fine, best_blend; simpl; field; lra|].
  unfold fine. fold (precision r). rewrite best_blend_with, fine_pooled by easy. unfold blend.
  pose proof (precisions_positive r D Hr ltac:(easy)). field. repeat split; nra.
Qed.
